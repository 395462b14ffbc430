#include <tracery/core/ops.h>
#include <tracery/handlers/reparam.h>

#include <algorithm>

#include "core/origin.h"
#include "distributions/structure.h"

namespace tracery {
namespace {

// Samples `members` with the batch and event shapes that `original` splits its shape into.
Distribution with_events_of(const Distribution& original, const Distribution& members) {
  return members.to_event(members.batch_shape().rank() - original.batch_shape().rank());
}

std::size_t position_of(const Distribution& distribution, const char* name) {
  const std::vector<Parameter>& declared = distribution.family()->parameters();
  const auto found = std::ranges::find(declared, name, &Parameter::name);
  if (found == declared.end() || distribution.support().kind() != Constraint::Kind::real) {
    detail::fail("LocScaleReparam: ", distribution.name(),
                 " is not a family on the whole real line with a loc and a scale");
  }
  return found - declared.begin();
}

}  // namespace

Array LocScaleReparam::operator()(const Distribution& distribution,
                                  const AuxiliarySampler& sample) const {
  const Distribution members = detail::without_event_axes(distribution);
  std::vector<Array> parameters = members.parameters();
  Array& new_loc = parameters[position_of(members, "loc")];
  Array& new_scale = parameters[position_of(members, "scale")];
  const Array loc = new_loc;
  const Array scale = new_scale;
  new_loc = guarded_multiply(centered, loc);
  new_scale = pow(scale, centered);
  const Distribution decentered =
      Distribution(members.family(), parameters).expand(members.batch_shape());
  const Array drawn = sample("_decentered", with_events_of(distribution, decentered));
  return loc + pow(scale, 1.0 - centered) * (drawn - new_loc);
}

Array TransformReparam::operator()(const Distribution& distribution,
                                   const AuxiliarySampler& sample) const {
  const auto parts = detail::transformed_parts(detail::without_event_axes(distribution));
  if (!parts)
    detail::fail("TransformReparam: ", distribution.name(), " is not a TransformedDistribution");
  return parts->transform(sample("_base", with_events_of(distribution, parts->base)));
}

void Reparam::process(Site& site) {
  if (site.kind != SiteKind::sample) return;
  const Reparameterizer* reparameterizer = match(by_name_, site);
  if (reparameterizer == nullptr || site.value.has_value()) return;
  site.value = (*reparameterizer)(site.distribution,
                                  [&](const std::string& suffix, const Distribution& distribution) {
                                    Site auxiliary = site;
                                    auxiliary.name += suffix;
                                    auxiliary.distribution = distribution;
                                    auxiliary.transit.intervention = {};
                                    return send(std::move(auxiliary));
                                  });
  site.kind = SiteKind::deterministic;
  site.distribution = {};
  site.scale = 1.0;
  site.mask = true;
}

}  // namespace tracery
