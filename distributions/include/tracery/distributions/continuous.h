// Distributions of one real number.
#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery {

struct Normal : Distribution {
  using Distribution::Distribution;
  explicit Normal(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

struct HalfNormal : Distribution {
  using Distribution::Distribution;
  explicit HalfNormal(const Operand& scale = 1.0);
};

// Its logarithm is Normal(loc, scale).
struct LogNormal : Distribution {
  using Distribution::Distribution;
  explicit LogNormal(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

struct Cauchy : Distribution {
  using Distribution::Distribution;
  explicit Cauchy(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

struct HalfCauchy : Distribution {
  using Distribution::Distribution;
  explicit HalfCauchy(const Operand& scale = 1.0);
};

struct StudentT : Distribution {
  using Distribution::Distribution;
  explicit StudentT(const Operand& df, const Operand& loc = 0.0, const Operand& scale = 1.0);
};

struct Uniform : Distribution {
  using Distribution::Distribution;
  explicit Uniform(const Operand& low = 0.0, const Operand& high = 1.0);
};

struct Gamma : Distribution {
  using Distribution::Distribution;
  explicit Gamma(const Operand& concentration, const Operand& rate = 1.0);
};

struct Beta : Distribution {
  using Distribution::Distribution;
  Beta(const Operand& concentration1, const Operand& concentration0);
};

}  // namespace tracery
