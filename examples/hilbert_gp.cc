// Counts whose log rate is a smooth function of time: a Gaussian process in a basis of sines.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void hilbert_gp(const Data& data) {
  Array level = sample("level", Normal(0, 3));
  Array amplitude = sample("amplitude", HalfNormal(1));
  Array length = sample("length", LogNormal(0, 0.5));
  // The range is no function of x, so that new points get the same basis.
  const HilbertBasis basis(data["start"], data["end"], 30);
  // Counts this high say much about each weight. With weak data, multiply the scales by standard
  // normals.
  Array weights = sample("weights", Normal(0, basis.scales(kernels::matern32(amplitude, length))));

  Plate points("point", data["x"].size());
  sample("y", Poisson::log_rate(level + matmul(basis(data["x"]), weights)), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  const int points = 500;
  return run_cli(
      hilbert_gp, argc, argv,
      simulating(
          hilbert_gp, "A smooth rate of counts. Data: start, end, x[N] between them, y[N].",
          {{"start", 0.0}, {"end", 10.0}, {"x", linspace(0, 10, points)}, {"y", zeros({points})}},
          "y", {{"level", 3.0}, {"amplitude", 0.7}, {"length", 1.2}}));
}
