// ARMA(1, 1): each value follows the last value and the last error.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void arma(const Data& data) {
  Array mu = sample("mu", Normal(0, 10));
  Array phi = sample("phi", Normal(0, 2));
  Array theta = sample("theta", TruncatedNormal(0, 2, {.low = -1, .high = 1}));
  Array sigma = sample("sigma", HalfCauchy(2.5));
  scan(
      [&](std::pair<Array, Array> last, Array observed) {
        auto [value, error] = last;
        Array expected = mu + phi * value + theta * error;
        Array y = sample("y", Normal(expected, sigma), {.obs = observed});
        return std::pair{std::pair{y, y - expected}, none};
      },
      std::pair{mu, 0.0}, data["y"], {.length = data.integer("T")});
}

int main(int argc, char** argv) {
  return run_cli(arma, argc, argv,
                 simulating(arma, "ARMA(1, 1). Data: T, y[T].", {{"T", 300}, {"y", zeros({300})}},
                            "y", {{"mu", 0.0}, {"phi", 0.8}, {"theta", 0.3}, {"sigma", 0.2}}));
}
