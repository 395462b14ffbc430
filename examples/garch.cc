// GARCH(1, 1): the variance of a return follows the last shock and the last variance.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void garch(const Data& data) {
  Array mu = sample("mu", Flat());
  Array alpha0 = sample("alpha0", Flat(constraints::positive));
  Array alpha1 = sample("alpha1", Flat(constraints::unit_interval));
  Array beta1 = sample("beta1", Flat(constraints::interval(0, 1 - alpha1)));
  scan(
      [&](Array variance, Array observed) {
        Array y = sample("y", Normal(mu, sqrt(variance)), {.obs = observed});
        return std::pair{alpha0 + alpha1 * square(y - mu) + beta1 * variance, none};
      },
      square(data["sigma1"]), data["y"], {.length = data.integer("T")});
}

int main(int argc, char** argv) {
  return run_cli(garch, argc, argv,
                 simulating(garch, "GARCH(1, 1). Data: T, y[T], sigma1.",
                            {{"T", 500}, {"y", zeros({500})}, {"sigma1", 0.5}}, "y",
                            {{"mu", 5.0}, {"alpha0", 1.5}, {"alpha1", 0.5}, {"beta1", 0.3}}));
}
