// Runs the sampler of trace_metropolis.h on a model whose posterior is known exactly.
#include "trace_metropolis.h"

#include <cmath>
#include <iostream>
using namespace tracery;

int main() {
  const Array y = array({2.1, 1.4, 3.0, 2.6, 1.9});
  const auto model = [&] {
    Array mu = sample("mu", Normal(0, 2));
    Plate rows("row", y.size());
    sample("y", Normal(mu, 1), {.obs = y});
  };
  const auto [last, visited] = metropolis(model, 200000, 1.0)(rng::key(0));
  const Array draws = slice(visited["mu"], {.start = 1000});

  const double precision = 1.0 / 4 + 5;
  const double exact_mean = sum(y).item() / precision;
  const double exact_sd = 1 / std::sqrt(precision);
  const double found_mean = mean(draws).item();
  const double found_sd = sqrt(mean(square(draws - found_mean))).item();
  std::cout << "The last trace:\n"
            << last << "\nmu: mean " << found_mean << " (exact " << exact_mean << "), sd "
            << found_sd << " (exact " << exact_sd << ")\n";
  return std::abs(found_mean - exact_mean) < 0.01 && std::abs(found_sd - exact_sd) < 0.01 ? 0 : 1;
}
