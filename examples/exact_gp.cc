// Regression on a smooth function, which is integrated out: an exact Gaussian process.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void exact_gp(const Data& data) {
  Array amplitude = sample("amplitude", HalfNormal(2));
  Array length = sample("length", LogNormal(0, 0.5));
  Array sigma = sample("sigma", HalfNormal(1));
  sample("y", gp_marginal(kernels::squared_exponential(amplitude, length), data["x"], sigma),
         {.obs = data["y"]});
}

int main(int argc, char** argv) {
  const int points = 150;
  return run_cli(exact_gp, argc, argv,
                 simulating(exact_gp, "A Gaussian process with normal noise. Data: x[N], y[N].",
                            {{"x", linspace(0, 20, points)}, {"y", zeros({points})}}, "y",
                            {{"amplitude", 1.5}, {"length", 1.2}, {"sigma", 0.3}}));
}
