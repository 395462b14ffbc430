#include <tracery/core/ops.h>
#include <tracery/distributions/improper.h>
#include <tracery/handlers/primitives.h>

#include "handlers/hints.h"
#include "stack.h"

namespace tracery {
namespace {

using detail::fail;
using detail::HandlerStack;

Site named_site(std::string name, SiteKind kind) {
  if (name.empty()) fail("a ", kind, " site needs a name");
  return {.name = std::move(name), .kind = kind, .location = detail::current_location()};
}

Array sample_partly_observed(const Site& whole, const Array& obs_mask) {
  const detail::OriginScope origin(whole.location, &whole.name);
  if (!whole.observed) fail("obs_mask needs obs");
  Site observed = whole;
  observed.name += detail::observed_suffix;
  observed.mask = astype(obs_mask, DType::boolean);
  const Array known = observed.mask;
  const Array data = HandlerStack::dispatch(observed);

  Site missing = whole;
  missing.name += detail::unobserved_suffix;
  missing.observed = false;
  missing.value = {};
  missing.distribution = whole.distribution.expand(observed.distribution.batch_shape());
  missing.mask = !known;
  missing.infer[detail::imputed_hint] = "true";
  const Array imputed = HandlerStack::dispatch(missing);

  const Shape events = known.shape() + Shape().padded(whole.distribution.event_shape().rank());
  return deterministic(whole.name,
                       where(reshape(known, events), astype(data, imputed.dtype()), imputed));
}

}  // namespace

Array sample(std::string name, const Distribution& distribution, const SampleOptions& options,
             Location where) {
  detail::note_location(where);
  Site site = named_site(std::move(name), SiteKind::sample);
  site.distribution = distribution;
  site.value = options.obs;
  site.observed = options.obs.has_value();
  if (options.enumerate) {
    const detail::OriginScope origin(site.location, &site.name);
    if (!distribution.support().is_discrete()) {
      fail(distribution.name(), " is continuous, so it cannot be enumerated");
    }
    site.infer[detail::enumerate_hint] = "true";
  }
  if (options.obs_mask.has_value()) return sample_partly_observed(site, options.obs_mask);
  return HandlerStack::dispatch(site);
}

Array param(std::string name, const Operand& init, const Constraint& constraint) {
  Site site = named_site(std::move(name), SiteKind::param);
  site.value = init;
  site.constraint = constraint;
  site.transit.shared = true;
  return HandlerStack::dispatch(site);
}

Array deterministic(std::string name, const Operand& value) {
  Site site = named_site(std::move(name), SiteKind::deterministic);
  site.value = value;
  return HandlerStack::dispatch(site);
}

Array remembered(std::string name, const Operand& value) {
  Site site = named_site(std::move(name), SiteKind::deterministic);
  const detail::OriginScope origin(site.location, &site.name);
  if (!value.is_concrete()) fail("a remembered value must depend on the data alone");
  site.value = value;
  site.infer[detail::remembered_hint] = "true";
  site.transit.shared = true;
  return HandlerStack::dispatch(site);
}

void factor(std::string name, const Operand& log_factor) {
  sample(std::move(name), Unit(log_factor), {.obs = zeros({0})});
}

Array prng_key(Location where) {
  detail::note_location(where);
  Site site{.kind = SiteKind::prng_key, .location = where};
  Array key = HandlerStack::dispatch(site);
  if (!key.has_value()) fail("prng_key: there is no Seed to take a key from");
  return key;
}

}  // namespace tracery
