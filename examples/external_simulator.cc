// A simulator in plain C++, which knows nothing of Tracery, as part of a model.
#include <tracery/tracery.h>

#include <iostream>
#include <span>

#include "simulate.h"
using namespace tracery;

constexpr int years = 40;

// A fish stock under a steady harvest. It takes the growth rate and the capacity, and gives the
// stock of each year with its derivatives in both.
void fishery(std::span<const double> x, std::span<double> stocks, std::span<double> jacobian) {
  const double growth = x[0];
  const double capacity = x[1];
  const double harvest = 0.1;
  double stock = 5;
  double by_growth = 0;
  double by_capacity = 0;
  for (std::size_t year = 0; year < stocks.size(); ++year) {
    const double room = 1 - stock / capacity;
    const double by_stock = 1 + growth * (2 * room - 1) - harvest;
    by_growth = by_stock * by_growth + stock * room;
    by_capacity = by_stock * by_capacity + growth * (1 - room) * (1 - room);
    stock += (growth * room - harvest) * stock;
    stocks[year] = stock;
    jacobian[2 * year] = by_growth;
    jacobian[2 * year + 1] = by_capacity;
  }
}

const ExternalOp simulator("fishery", fishery, {.shape = {years}, .thread_safe = true});

void external_simulator(const Data& data) {
  Array growth = sample("growth", Beta(2, 4));
  Array capacity = sample("capacity", LogNormal(log(Array(100)), 0.5));
  Array sigma = sample("sigma", HalfNormal(0.5));
  Array stock = deterministic("stock", simulator(stack({growth, capacity})));
  Plate surveys("year", years);
  sample("y", LogNormal(log(stock), sigma), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  if (const GradientCheck check = check_gradient(simulator, array({0.3, 100.0})); !check.passed) {
    std::cerr << check << '\n';
    return 1;
  }
  return run_cli(external_simulator, argc, argv,
                 simulating(external_simulator, "Surveys of a fish stock. Data: y[40].",
                            {{"y", ones({years})}}, "y",
                            {{"growth", 0.35}, {"capacity", 120.0}, {"sigma", 0.15}}));
}
