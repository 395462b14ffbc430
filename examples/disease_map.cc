// Counts of a disease in the areas of a map, whose risk is partly like that of the neighbours
// (BYM2).
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void disease_map(const Data& data) {
  const Adjacency map(data["y"].size(), data["from"], data["to"]);
  Array level = sample("level", Normal(0, 1));
  Array beta = sample("beta", Normal(0, 1));
  Array sigma = sample("sigma", HalfNormal(1));
  Array spatial_share = sample("spatial_share", Beta(2, 2));
  Array effect = bym2("effect", map, sigma, spatial_share);

  Plate areas("area", map.areas());
  sample("y", Poisson::log_rate(log(data["expected"]) + level + beta * data["x"] + effect),
         {.obs = data["y"]});
}

// A mainland of 39 rows of 50 areas, a strip of 45 off its coast, and 5 islands.
Data country() {
  const int width = 50;
  const int mainland = 39 * width;
  Array across = argsort(arange(mainland) % width == width - 1).slice(0, mainland - 39);
  Array down = arange(mainland - width);
  Array strip = mainland + arange(44);
  Array keys = rng::split(rng::key(0));
  return {{"from", concatenate({across, down, strip})},
          {"to", concatenate({across + 1, down + width, strip + 1})},
          {"expected", 2 + 8 * rng::uniform(keys[0], {2000})},
          {"x", rng::normal(keys[1], {2000})},
          {"y", zeros({2000})}};
}

int main(int argc, char** argv) {
  return run_cli(
      disease_map, argc, argv,
      simulating(disease_map,
                 "Disease mapping. Data: y[N], expected[N], x[N], and the edges from[E], to[E].",
                 country(), "y",
                 {{"level", 0.1}, {"beta", 0.2}, {"sigma", 0.4}, {"spatial_share", 0.6}}));
}
