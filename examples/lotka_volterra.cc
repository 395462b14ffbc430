// Prey and predators, counted with error, whose numbers follow the Lotka-Volterra equations.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void lotka_volterra(const Data& data) {
  // The prey's growth and loss to predators, then the predators' decline and gain from prey.
  // Standardised, so that chains start near the prior: far from it lie modes with other periods.
  Array typical = array({0.7, 0.03, 0.7, 0.03});
  Array rates = deterministic("rates", typical * exp(0.25 * sample("z", Normal(0, 1).expand({4}))));
  Array start = sample("start", LogNormal(log(Array(10)), 1).expand({2}));
  Array sigma = sample("sigma", LogNormal(-1, 1).expand({2}));
  const auto change = [&](Array numbers, Array /*time*/) {
    Array prey = numbers[0];
    Array predators = numbers[1];
    return stack(
        {(rates[0] - rates[1] * predators) * prey, (rates[3] * prey - rates[2]) * predators});
  };
  Array numbers = odeint(change, start, data["t"], {.max_steps = 100});
  sample("y", LogNormal(log(numbers), sigma), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  return run_cli(lotka_volterra, argc, argv,
                 simulating(lotka_volterra, "Prey and predators. Data: t[N], y[N, 2].",
                            {{"t", 0.5 * arange(25)}, {"y", ones({25, 2})}}, "y",
                            {{"z", array({-1.0, -0.3, 0.5, -0.9})},
                             {"start", array({34, 6})},
                             {"sigma", array({0.25, 0.25})}}));
}
