// Distributions of integers. Their draws are i64.
#pragma once

#include <tracery/distributions/distribution.h>

#pragma GCC visibility push(default)
namespace tracery {

struct Bernoulli : Distribution {
  using Distribution::Distribution;
  explicit Bernoulli(const Operand& probs);
  static Bernoulli logits(const Operand& logits);
};

struct Binomial : Distribution {
  using Distribution::Distribution;
  Binomial(const Operand& total_count, const Operand& probs);
  static Binomial logits(const Operand& total_count, const Operand& logits);
};

struct BetaBinomial : Distribution {
  using Distribution::Distribution;
  BetaBinomial(const Operand& concentration1, const Operand& concentration0,
               const Operand& total_count);
};

// The number of failures before the first success.
struct Geometric : Distribution {
  using Distribution::Distribution;
  explicit Geometric(const Operand& probs);
  static Geometric logits(const Operand& logits);
};

struct Poisson : Distribution {
  using Distribution::Distribution;
  explicit Poisson(const Operand& rate);
  static Poisson log_rate(const Operand& log_rate);
};

// The variance is mean + mean^2 / concentration.
struct NegativeBinomial2 : Distribution {
  using Distribution::Distribution;
  NegativeBinomial2(const Operand& mean, const Operand& concentration);
};

// A Poisson count whose rate is Gamma(concentration, rate).
struct GammaPoisson : Distribution {
  using Distribution::Distribution;
  GammaPoisson(const Operand& concentration, const Operand& rate);
};

// `gate` is the probability of an extra zero.
struct ZeroInflatedPoisson : Distribution {
  using Distribution::Distribution;
  ZeroInflatedPoisson(const Operand& gate, const Operand& rate);
  static ZeroInflatedPoisson logits(const Operand& gate_logits, const Operand& rate);
};

struct ZeroInflatedNegativeBinomial2 : Distribution {
  using Distribution::Distribution;
  ZeroInflatedNegativeBinomial2(const Operand& mean, const Operand& concentration,
                                const Operand& gate);
  static ZeroInflatedNegativeBinomial2 logits(const Operand& mean, const Operand& concentration,
                                              const Operand& gate_logits);
};

// Includes `high`.
struct DiscreteUniform : Distribution {
  using Distribution::Distribution;
  DiscreteUniform(const Operand& low, const Operand& high);
};

// Categories lie on the last axis, and count from 0.
struct Categorical : Distribution {
  using Distribution::Distribution;
  explicit Categorical(const Operand& probs);
  static Categorical logits(const Operand& logits);
};

// How many of the increasing cutpoints lie below the predictor plus logistic noise.
struct OrderedLogistic : Distribution {
  using Distribution::Distribution;
  OrderedLogistic(const Operand& predictor, const Operand& cutpoints);
};

// Likewise, with standard normal noise.
struct OrderedProbit : Distribution {
  using Distribution::Distribution;
  OrderedProbit(const Operand& predictor, const Operand& cutpoints);
};

// A vector of counts that sum to `total_count`.
struct Multinomial : Distribution {
  using Distribution::Distribution;
  Multinomial(const Operand& total_count, const Operand& probs);
  static Multinomial logits(const Operand& total_count, const Operand& logits);
};

struct DirichletMultinomial : Distribution {
  using Distribution::Distribution;
  DirichletMultinomial(const Operand& concentration, const Operand& total_count);
};

}  // namespace tracery
#pragma GCC visibility pop
