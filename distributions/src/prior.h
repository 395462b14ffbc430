// Distributions as the priors of latents, whose values come from unconstrained coordinates.
#pragma once

#include <tracery/distributions/distribution.h>

#include "distributions/src/quantiles.h"

namespace tracery::detail {

// A value together with what rounding took from it. A share within 1e-16 of 1 is stored as 1, but
// its coordinate still tells how far from 1 it is, and much of a prior's mass may lie there.
struct Unrounded {
  Array value{};
  Constraint::Kind kind = Constraint::Kind::anything;  // of the set that `point` is mapped onto
  Array point{};
  // For single numbers: the ends of the set, and the logarithms of the distances from them.
  Ends ends{};
  Array from_least{};
  Array to_most{};

  // log |value - bound|, which is exact where the bound is one of the ends.
  Array log_distance(const Array& bound) const;
  // With a new batch axis just before those of the event.
  Unrounded with_batch_axis(int event_rank) const;
};

// `value` must be biject_to(set)(point).
Unrounded unrounded(const Constraint& set, const Array& point, const Array& value);

// A family that has rules of its own for latents.
class PriorFamily : public Family {
 public:
  using Family::Family;

  // For a value that lies in the support, although rounding may have moved it onto an end.
  virtual Array log_prior(Parameters p, const Unrounded& x) const { return log_prob(p, x.value); }
  // The coordinates of a draw, if they can be had without rounding it. Otherwise no value.
  virtual Array sample_point(Parameters /*p*/, const Array& /*key*/, const Shape& /*shape*/) const {
    return {};
  }
  // What must hold if a density over coordinates is to cover all of the mass.
  virtual std::vector<Requirement> latent_requirements(Parameters /*p*/) const { return {}; }
};

// These take any distribution.
Array log_prior_of(const Distribution& distribution, const Unrounded& x);
// Infinite where a draw has rounded to an end of its support.
Array sample_point_of(const Distribution& distribution, const Array& key);
std::vector<Requirement> latent_requirements_of(const Distribution& distribution);
// The same with one flag for the whole batch.
std::vector<Requirement> whole_latent_requirements_of(const Distribution& distribution);

}  // namespace tracery::detail
