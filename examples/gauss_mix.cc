// A mixture of two normal distributions, told apart by the order of their means.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void gauss_mix(const Data& data) {
  Array mu = sample("mu", Flat(constraints::ordered_vector, {2}));
  factor("mu_prior", sum(Normal(0, 2).log_prob(mu)));
  Array sigma = sample("sigma", HalfNormal(2).expand({2}));
  Array theta = sample("theta", Beta(5, 5));
  Plate rows("row", data.integer("N"));
  Array component = sample("component", Bernoulli(1 - theta), {.enumerate = true});
  sample("y", Normal(mu[component], sigma[component]), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  return run_cli(gauss_mix, argc, argv,
                 simulating(gauss_mix, "A mixture of two normals. Data: N, y[N].",
                            {{"N", 1000}, {"y", zeros({1000})}}, "y",
                            {{"mu", array({-2.5, 3.0})}, {"sigma", ones({2})}, {"theta", 0.6}}));
}
