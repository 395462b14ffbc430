// The default action between a site's way out and its way back: draw it if need be, and check it.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include "core/internal_ops.h"
#include "distributions/checks.h"
#include "handlers/key_source.h"
#include "stack.h"

namespace tracery::detail::inline handlers {
namespace {

// Stands in for a latent that does not exist, because its branch is not taken.
Array placeholder(const Distribution& distribution) {
  const Constraint support = distribution.support();
  if (support.is_discrete()) return zeros(distribution.shape(), DType::i64);
  const Transform onto = distribution.bijection();
  return onto(zeros(onto.inverse_shape(distribution.shape())));
}

Array draw(const Site& site) {
  const Array key = key_for(site);
  if (key.has_value()) return site.distribution.sample(key);
  if (site.active.is_concrete() && !site.active.item<bool>()) return placeholder(site.distribution);
  fail(site.value.has_value() ? "its values end before the scan does" : "it has no value",
       ", and there is no Seed to draw with");
}

// A value is never broadcast, since that would count it more than once. An observation may have
// more axes than its distribution, as independent repeats.
void fit_to_value(Site& site) {
  const Distribution& distribution = site.distribution;
  const Shape& shape = site.value.shape();
  const Shape& event = distribution.event_shape();
  if (shape == distribution.shape() || (event.elements() == 0 && shape == event)) return;
  const char* what = site.observed ? "the observation" : "the value";
  const Shape batch = shape.drop_last(std::min(event.rank(), shape.rank()));
  for (const PlateFrame& plate : site.plates) {
    if (batch.rank() >= -plate.dim && batch[batch.rank() + plate.dim] == plate.subsample_size)
      continue;
    fail(what, " has shape ", shape, ", but plate '", plate.name, "' needs ", plate.subsample_size,
         " on axis ", plate.dim - event.rank());
  }
  if (!site.observed || batch + event != shape ||
      !broadcasts_to(distribution.batch_shape(), batch)) {
    fail(what, " has shape ", shape, ", but the distribution has shape ", distribution.shape());
  }
  site.distribution = distribution.expand(batch);
}

void check_weights(const Site& site) {
  const Shape& batch = site.distribution.batch_shape();
  for (const auto& [what, weights] : {std::pair{"mask", &site.mask}, {"scale", &site.scale}}) {
    if (broadcasts_to(weights->shape(), batch)) continue;
    fail("the ", what, " has shape ", weights->shape(), ", but the site has batch shape ", batch);
  }
}

void settle_sample(Site& site) {
  const bool given = site.value.has_value();
  if (given) {
    site.value = in_type_of(site.distribution.support(), site.value);
    fit_to_value(site);
  }
  check_weights(site);
  validate(site);
  if (!given) {
    site.value = draw(site);
  } else if (site.transit.covers.has_value()) {
    site.value = where(site.transit.covers, site.value, draw(site));
  }
}

}  // namespace

Array in_type_of(const Constraint& support, const Array& value) {
  if (!support.is_discrete()) return astype(value, DType::f64);
  const bool whole = value.dtype() != DType::f64 ||
                     (value.is_concrete() && constraints::real.check(sum(value)).item<bool>() &&
                      all(floor(value) == value).item<bool>());
  return whole ? astype(value, DType::i64) : value;
}

Array key_for(const Site& site) {
  if (site.key.has_value()) return site.key;
  Site request{.kind = SiteKind::prng_key, .location = site.location};
  request.infer[key_for_site_hint] = "true";
  request.transit.shared = site.transit.shared;
  return HandlerStack::dispatch(request);
}

void validate(const Site& site) {
  if (site.kind == SiteKind::param)
    check_within(site.constraint, site.value, site.active, "the value");
  if (site.kind != SiteKind::sample) return;
  const Array counted = is_literal(site.active, 1) ? site.mask : site.mask && site.active;
  check_parameters(site.distribution, counted);
  if (!is_literal(site.scale, 1))
    check_within(constraints::nonnegative, site.scale, counted, "the scale");
  if (site.observed && site.value.has_value() && site.value.size() > 0) {
    check_observation(site.distribution, site.value, counted);
  }
}

Array settle(Site& site) {
  if (site.kind == SiteKind::sample) {
    settle_sample(site);
  } else if (site.kind == SiteKind::param) {
    site.value = in_type_of(site.constraint, site.value);
    validate(site);
  } else if (site.kind == SiteKind::plate) {
    settle_plate(site);
  }
  site.key = {};
  const auto& [forced, covers] = site.transit.intervention;
  if (!forced.has_value()) return {};
  if (!broadcasts_to(forced.shape(), site.value.shape())) {
    fail("the intervention has shape ", forced.shape(), ", but the site has shape ",
         site.value.shape());
  }
  return where(covers.has_value() ? covers : Array(true), forced, site.value);
}

}  // namespace tracery::detail::inline handlers
