// Whether households with arsenic in their well switched to another: a logistic regression.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void wells(const Data& data) {
  Array alpha = sample("alpha", Flat());
  Array beta = sample("beta", Flat(constraints::real, {3}));
  Plate households("household", data.integer("N"));
  Array logits = alpha + beta[0] * (data["dist"] / 100) + beta[1] * data["arsenic"] +
                 beta[2] * (data["educ"] / 4);
  sample("y", Bernoulli::logits(logits), {.obs = data["switched"]});
}

Data design() {
  const int households = 2000;
  Array uniform = rng::uniform(rng::key(0), {3, households});
  return {{"N", households},
          {"dist", 150 * uniform[0]},
          {"arsenic", 0.5 + 3 * uniform[1]},
          {"educ", floor(13 * uniform[2])},
          {"switched", zeros({households})}};
}

int main(int argc, char** argv) {
  return run_cli(
      wells, argc, argv,
      simulating(wells, "Switching wells. Data: N, switched[N], dist[N], arsenic[N], educ[N].",
                 design(), "switched", {{"alpha", -0.2}, {"beta", array({-0.9, 0.5, 0.2})}}));
}
