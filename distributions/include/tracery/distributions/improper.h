// Distributions without a normalised density.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

// Density one on a support, as a parameter without a prior has in Stan. It cannot be drawn from.
// `shape` is that of the whole value.
struct Flat : Distribution {
  using Distribution::Distribution;
  explicit Flat(const Constraint& support = constraints::real, const Shape& shape = {},
                Location where = Location::current());
};

// Its only value is empty, and has the given log density. `factor` observes it.
struct Unit : Distribution {
  using Distribution::Distribution;
  explicit Unit(const Operand& log_factor);
};

}  // namespace tracery
#pragma GCC visibility pop
