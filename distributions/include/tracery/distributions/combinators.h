// Distributions made from other distributions.
#pragma once

#include <tracery/distributions/bijections.h>
#include <tracery/distributions/distribution.h>

namespace tracery {

// The distribution of transform(x), where x has the distribution `base`.
struct TransformedDistribution : Distribution {
  using Distribution::Distribution;
  TransformedDistribution(const Distribution& base, const Transform& transform,
                          Location where = Location::current());
};

}  // namespace tracery
