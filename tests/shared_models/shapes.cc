// A bounded latent, a matrix and a deterministic site, without data.
#include <tracery/tracery.h>
using namespace tracery;

void shapes() {
  const Array rate = sample("rate", Gamma(3, 2));
  deterministic("twice", 2 * rate);
  sample("m", Normal(reshape(arange(6), {2, 3}), 1));
}

TRACERY_EXPORT_MODEL(shapes);
