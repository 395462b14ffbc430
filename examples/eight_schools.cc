// The effects of coaching on test scores in eight schools, partly pooled.
#include <tracery/tracery.h>
using namespace tracery;

void eight_schools(const Data& data) {
  Array mu = sample("mu", Normal(0, 5));
  Array tau = sample("tau", HalfCauchy(5));
  Plate schools("school", data.integer("J"));
  Array theta = deterministic("theta", mu + tau * sample("z", Normal(0, 1)));
  sample("y", Normal(theta, data["sigma"]), {.obs = data["y"]});
}

Data published() {
  return {{"J", 8},
          {"y", array({28, 8, -3, 7, -1, 1, 18, 12})},
          {"sigma", array({15, 10, 16, 11, 9, 11, 10, 18})}};
}

int main(int argc, char** argv) {
  return run_cli(eight_schools, argc, argv,
                 {.description = "Eight schools. Data: J, y[J], sigma[J].",
                  .default_data = published,
                  .default_data_note = "No --data given: using the table of Rubin (1981)."});
}
