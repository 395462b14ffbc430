// Radon in homes: a regression on the floor measured and the soil's uranium, with an intercept for
// each county.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void radon(const Data& data) {
  Array mu_alpha = sample("mu_alpha", Normal(0, 10));
  Array sigma_alpha = sample("sigma_alpha", HalfNormal(1));
  Array sigma_y = sample("sigma_y", HalfNormal(1));
  Array beta = sample("beta", Normal(0, 10).expand({2}));
  Array z = plate("county", data.integer("J"), [] { return sample("z", Normal(0, 1)); });
  Array alpha = mu_alpha + sigma_alpha * z;

  Plate homes("home", data.integer("N"));
  Array county = data["county_idx"] - 1;  // the data count from 1
  Array expected = alpha[county] + beta[0] * data["log_uppm"] + beta[1] * data["floor_measure"];
  sample("y", Normal(expected, sigma_y), {.obs = data["log_radon"]});
}

Data design() {
  const int homes = 2000;
  const int counties = 80;
  Array keys = rng::split(rng::key(0), 3);
  Array county = rng::randint(keys[0], {homes}, 0, counties);
  return {{"N", homes},
          {"J", counties},
          {"county_idx", county + 1},
          {"log_uppm", 0.4 * rng::normal(keys[1], {counties})[county]},
          {"floor_measure", rng::uniform(keys[2], {homes}) < 0.2},
          {"log_radon", zeros({homes})}};
}

int main(int argc, char** argv) {
  const Values truth{
      {"mu_alpha", 1.4}, {"sigma_alpha", 0.3}, {"sigma_y", 0.8}, {"beta", array({0.7, -0.6})}};
  return run_cli(radon, argc, argv,
                 simulating(radon,
                            "Radon in homes. Data: N, J, county_idx[N] (from 1), log_uppm[N], "
                            "floor_measure[N], log_radon[N].",
                            design(), "log_radon", truth));
}
