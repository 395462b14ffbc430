// Distributions of vectors and matrices.
#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery {

struct Dirichlet : Distribution {
  using Distribution::Distribution;
  explicit Dirichlet(const Operand& concentration);
};

}  // namespace tracery
