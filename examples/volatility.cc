// Stochastic volatility: the log variance of returns is a stationary AR(1) process.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void volatility(const Data& data) {
  Array mu = sample("mu", Normal(0, 2));
  Array phi = sample("phi", Uniform(-1, 1));
  Array sigma = sample("sigma", HalfNormal(1));
  Array stationary = sigma / sqrt(1 - square(phi));  // the spread of the first step
  scan(
      [&](std::pair<Array, Array> state, Array y) {
        auto [previous, spread] = state;
        Array h = phi * previous + spread * sample("z", Normal(0, 1));
        sample("y", Normal(0, exp(0.5 * (mu + h))), {.obs = y});
        return std::pair{std::pair{h, sigma}, none};
      },
      std::pair{0.0, stationary}, data["y"], {.length = data.integer("T")});
}

int main(int argc, char** argv) {
  return run_cli(volatility, argc, argv,
                 simulating(volatility, "Stochastic volatility. Data: T, y[T].",
                            {{"T", 1000}, {"y", zeros({1000})}}, "y",
                            {{"mu", -0.8}, {"phi", 0.9}, {"sigma", 0.4}}));
}
