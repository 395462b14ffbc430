// Distributions of one real number.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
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

struct HalfStudentT : Distribution {
  using Distribution::Distribution;
  explicit HalfStudentT(const Operand& df, const Operand& scale = 1.0);
};

// The density is 2 phi(z) Phi(shape z) / scale, where z = (x - loc) / scale.
struct SkewNormal : Distribution {
  using Distribution::Distribution;
  SkewNormal(const Operand& loc, const Operand& scale, const Operand& shape);
};

// Jones and Faddy's. The tails are those of Student's t with 2 a degrees of freedom on the left,
// and 2 b on the right.
struct SkewStudentT : Distribution {
  using Distribution::Distribution;
  SkewStudentT(const Operand& a, const Operand& b, const Operand& loc = 0.0,
               const Operand& scale = 1.0);
};

// The sum of a Normal(loc, scale) and an Exponential(rate).
struct ExponentiallyModifiedNormal : Distribution {
  using Distribution::Distribution;
  ExponentiallyModifiedNormal(const Operand& loc, const Operand& scale, const Operand& rate);
};

struct Laplace : Distribution {
  using Distribution::Distribution;
  explicit Laplace(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

// The left side has the scale `scale * asymmetry`, and the right `scale / asymmetry`.
struct AsymmetricLaplace : Distribution {
  using Distribution::Distribution;
  explicit AsymmetricLaplace(const Operand& loc = 0.0, const Operand& scale = 1.0,
                             const Operand& asymmetry = 1.0);
};

struct Logistic : Distribution {
  using Distribution::Distribution;
  explicit Logistic(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

struct Gumbel : Distribution {
  using Distribution::Distribution;
  explicit Gumbel(const Operand& loc = 0.0, const Operand& scale = 1.0);
};

// Of maxima. A positive concentration gives a heavy upper tail, zero a Gumbel, and a negative one
// an upper bound.
struct GeneralizedExtremeValue : Distribution {
  using Distribution::Distribution;
  GeneralizedExtremeValue(const Operand& loc, const Operand& scale, const Operand& concentration);
};

// Of what exceeds loc, with the same meaning of the concentration.
struct GeneralizedPareto : Distribution {
  using Distribution::Distribution;
  GeneralizedPareto(const Operand& loc, const Operand& scale, const Operand& concentration);
};

// The variance is mean^3 / concentration.
struct InverseGaussian : Distribution {
  using Distribution::Distribution;
  InverseGaussian(const Operand& mean, const Operand& concentration);
};

// P(X > x) = 1 / (1 + (x / scale)^concentration).
struct LogLogistic : Distribution {
  using Distribution::Distribution;
  LogLogistic(const Operand& scale, const Operand& concentration);
};

// The time at which a diffusion with unit variance leaves (0, boundary), from bias * boundary, plus
// `non_decision`. The value is negative if it leaves through 0.
struct Wiener : Distribution {
  using Distribution::Distribution;
  Wiener(const Operand& boundary, const Operand& non_decision, const Operand& bias,
         const Operand& drift);
};

struct Exponential : Distribution {
  using Distribution::Distribution;
  explicit Exponential(const Operand& rate = 1.0);
};

struct Weibull : Distribution {
  using Distribution::Distribution;
  Weibull(const Operand& scale, const Operand& concentration);
};

// P(X > x) = exp(-concentration (exp(rate x) - 1)).
struct Gompertz : Distribution {
  using Distribution::Distribution;
  explicit Gompertz(const Operand& concentration, const Operand& rate = 1.0);
};

// P(X > x) = (scale / x)^alpha, from `scale` on.
struct Pareto : Distribution {
  using Distribution::Distribution;
  Pareto(const Operand& scale, const Operand& alpha);
};

struct Uniform : Distribution {
  using Distribution::Distribution;
  explicit Uniform(const Operand& low = 0.0, const Operand& high = 1.0);
};

// Its logarithm is uniform; `low` and `high` bound the value itself.
struct LogUniform : Distribution {
  using Distribution::Distribution;
  LogUniform(const Operand& low, const Operand& high);
};

struct Gamma : Distribution {
  using Distribution::Distribution;
  explicit Gamma(const Operand& concentration, const Operand& rate = 1.0);
};

// Its reciprocal is Gamma(concentration, rate).
struct InverseGamma : Distribution {
  using Distribution::Distribution;
  explicit InverseGamma(const Operand& concentration, const Operand& rate = 1.0);
};

struct Chi2 : Distribution {
  using Distribution::Distribution;
  explicit Chi2(const Operand& df);
};

struct Beta : Distribution {
  using Distribution::Distribution;
  Beta(const Operand& concentration1, const Operand& concentration0);
};

// Beta(mean * concentration, (1 - mean) * concentration).
struct BetaProportion : Distribution {
  using Distribution::Distribution;
  BetaProportion(const Operand& mean, const Operand& concentration);
};

// With the chance `gate` it is a Bernoulli(ones), and otherwise a BetaProportion(mean,
// concentration).
struct ZeroOneInflatedBeta : Distribution {
  using Distribution::Distribution;
  ZeroOneInflatedBeta(const Operand& mean, const Operand& concentration, const Operand& gate,
                      const Operand& ones);
};

// P(X > x) = (1 - x^concentration1)^concentration0.
struct Kumaraswamy : Distribution {
  using Distribution::Distribution;
  Kumaraswamy(const Operand& concentration1, const Operand& concentration0);
};

// An angle between -pi and pi. Its mean and variance are the circular ones.
struct VonMises : Distribution {
  using Distribution::Distribution;
  VonMises(const Operand& loc, const Operand& concentration);
};

}  // namespace tracery
#pragma GCC visibility pop
