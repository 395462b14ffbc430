#include "prior.h"

#include <tracery/core/ops.h>
#include <tracery/core/random.h>

#include "circle.h"
#include "core/internal_ops.h"

namespace tracery::detail::inline distributions {
namespace {

const PriorFamily* as_prior(const Distribution& distribution) {
  return dynamic_cast<const PriorFamily*>(distribution.family().get());
}

bool has_ends(Constraint::Kind kind) {
  using Kind = Constraint::Kind;
  return kind == Kind::positive || kind == Kind::nonnegative || kind == Kind::greater_than ||
         kind == Kind::less_than || kind == Kind::interval || kind == Kind::unit_interval;
}

}  // namespace

Array Unrounded::log_distance(const Array& bound) const {
  const Array plain = log(abs(value - bound));
  if (!from_least.has_value()) return plain;
  return broadcast_to(where_needed(bound == ends.least, from_least,
                                   where_needed(bound == ends.most, to_most, plain)),
                      plain.shape());
}

Unrounded Unrounded::with_batch_axis(int event_rank) const {
  Unrounded wider = *this;
  for (Array* part :
       {&wider.value, &wider.ends.least, &wider.ends.most, &wider.from_least, &wider.to_most}) {
    if (part->has_value() && part->rank() >= event_rank)
      *part = expand_dims(*part, -1 - event_rank);
  }
  if (point.has_value()) wider.point = expand_dims(point, value.rank() - event_rank);
  return wider;
}

Unrounded unrounded(const Constraint& set, const Array& point, const Array& value) {
  Unrounded x{value, set.kind(), point};
  if (!has_ends(set.kind()) || point.shape() != value.shape()) return x;
  x.ends = ends_of(set);
  // From a single end the map is an exponential, and between two a sigmoid.
  const Array log_width = log(x.ends.most - x.ends.least);
  x.from_least = where_needed(isinf(x.ends.most), point, log_width + log_sigmoid(point));
  x.to_most = where_needed(isinf(x.ends.least), point, log_width + log_sigmoid(-point));
  return x;
}

Array log_prior_of(const Distribution& distribution, const Unrounded& x) {
  const PriorFamily* family = as_prior(distribution);
  if (family == nullptr) return distribution.log_prob(x.value);
  const Shape batch = x.value.shape().drop_last(distribution.event_shape().rank());
  return broadcast_to(as_real(family->log_prior(distribution.parameters(), x)),
                      broadcast_shapes(batch, distribution.batch_shape()));
}

Array sample_point_of(const Distribution& distribution, const Array& key) {
  const Constraint support = distribution.support();
  const Transform onto = distribution.bijection();
  if (const PriorFamily* family = as_prior(distribution)) {
    const Array exact =
        family->sample_point(distribution.parameters(), key, distribution.batch_shape());
    if (exact.has_value()) return broadcast_to(exact, onto.inverse_shape(distribution.shape()));
  }
  if (support.kind() != Constraint::Kind::circular) return onto.inverse(distribution.sample(key));
  const Array keys = rng::split(key);
  return with_drawn_radius(onto.inverse(distribution.sample(keys[0])), keys[1]);
}

std::vector<Requirement> latent_requirements_of(const Distribution& distribution) {
  const PriorFamily* family = as_prior(distribution);
  if (family == nullptr) return {};
  return family->latent_requirements(distribution.parameters());
}

std::vector<Requirement> whole_latent_requirements_of(const Distribution& distribution) {
  std::vector<Requirement> found = latent_requirements_of(distribution);
  for (Requirement& requirement : found) requirement.holds = all(requirement.holds);
  return found;
}

}  // namespace tracery::detail::inline distributions
