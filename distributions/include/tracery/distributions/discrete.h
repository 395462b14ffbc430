// Distributions of one integer.
#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery {

struct Bernoulli : Distribution {
  using Distribution::Distribution;
  explicit Bernoulli(const Operand& probs);
  static Bernoulli logits(const Operand& logits);
};

struct Poisson : Distribution {
  using Distribution::Distribution;
  explicit Poisson(const Operand& rate);
};

}  // namespace tracery
