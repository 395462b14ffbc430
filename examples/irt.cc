// Two-parameter item response theory: people have abilities; items, difficulty and discrimination.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void irt(const Data& data) {
  Array sigma_theta = sample("sigma_theta", HalfCauchy(2));
  Array sigma_a = sample("sigma_a", HalfCauchy(2));
  Array mu_b = sample("mu_b", Normal(0, 5));
  Array sigma_b = sample("sigma_b", HalfCauchy(2));
  Array theta = sample("theta", Normal(0, sigma_theta).expand({data.integer("J")}));
  Array a = sample("a", LogNormal(0, sigma_a).expand({data.integer("I")}));
  Array b = sample("b", Normal(mu_b, sigma_b).expand({data.integer("I")}));
  Plate people("person", data.integer("J"));
  Plate items("item", data.integer("I"));
  sample("y", Bernoulli::logits(expand_dims(a, 1) * (theta - expand_dims(b, 1))),
         {.obs = data["y"]});
}

int main(int argc, char** argv) {
  return run_cli(
      irt, argc, argv,
      simulating(irt, "Item response theory. Data: I items, J people, y[I, J].",
                 {{"I", 20}, {"J", 100}, {"y", zeros({20, 100})}}, "y",
                 {{"sigma_theta", 1.0}, {"sigma_a", 0.5}, {"mu_b", -0.5}, {"sigma_b", 1.0}}));
}
