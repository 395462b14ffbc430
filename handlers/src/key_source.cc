#include "handlers/key_source.h"

#include <tracery/core/random.h>

namespace tracery::detail::inline handlers {

void KeySource::process(Site& site) {
  if (!is_call_for_key(site) || site.value.has_value()) return;
  if (!seed_.has_value()) seed_ = make_seed_();
  site.value = rng::fold_in(rng::key(seed_), calls_++);
  for (const Array& position : site.positions()) site.value = rng::fold_in(site.value, position);
  site.stop = true;
}

}  // namespace tracery::detail::inline handlers
