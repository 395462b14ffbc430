// A random deterministic site, and one after it that is not random.
#include <tracery/tracery.h>
using namespace tracery;

void replicates() {
  const Array mu = sample("mu", Normal(0, 1));
  deterministic("y_rep", Normal(mu, 1).sample(prng_key()));
  deterministic("twice", 2 * mu);
}

TRACERY_EXPORT_MODEL(replicates);
