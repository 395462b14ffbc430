#include <tracery/core/random.h>
#include <tracery/handlers/seed.h>

namespace tracery {

Seed::Seed(const Operand& seed_or_key)
    : key_(seed_or_key.rank() == 0 ? rng::key(seed_or_key) : Array(seed_or_key)) {}

void Seed::process(Site& site) {
  if (site.kind != SiteKind::sample && site.kind != SiteKind::prng_key) return;
  // Sites that have values count too, so that giving one does not change the others' draws.
  const std::int64_t number = sites_++;
  if (site.key.has_value() || (site.value.has_value() && !site.transit.covers.has_value())) return;
  Array key = rng::fold_in(key_, number);
  for (const Array& position : site.positions()) key = rng::fold_in(key, position);
  (site.kind == SiteKind::sample ? site.key : site.value) = key;
  // A request that has been met concerns nobody further out.
  site.stop = site.kind == SiteKind::prng_key;
}

}  // namespace tracery
