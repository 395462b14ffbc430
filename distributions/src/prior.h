// The rules that a family may add for its use as the prior of a latent.
#pragma once

#include <tracery/distributions/distribution.h>

#include "quantiles.h"

namespace tracery::detail::inline distributions {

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

// The same with one flag for the whole batch.
std::vector<Requirement> whole_latent_requirements_of(const Distribution& distribution);

}  // namespace tracery::detail::inline distributions
