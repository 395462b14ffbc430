// A model as a user writes it in a project of their own.
#include <tracery/tracery.h>

using namespace tracery;

void eight_schools(const Data& data) {
  Array mu = sample("mu", Normal(0, 5));
  Array tau = sample("tau", HalfCauchy(5));
  Plate schools("school", data.integer("J"));
  Array theta = deterministic("theta", mu + tau * sample("z", Normal(0, 1)));
  sample("y", Normal(theta, data["sigma"]), {.obs = data["y"]});
}

TRACERY_EXPORT_MODEL(eight_schools);

int main(int argc, char** argv) { return run_cli(eight_schools, argc, argv); }
