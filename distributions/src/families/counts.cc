#include <tracery/core/ops.h>
#include <tracery/distributions/discrete.h>

#include "distributions/src/draws.h"

namespace tracery {
namespace {

struct BernoulliFamily : Family {
  explicit BernoulliFamily(const Parameter& parameter = {"probs", constraints::unit_interval})
      : Family("Bernoulli", {parameter}) {}
  Constraint support(Parameters) const override { return constraints::boolean; }
  Array log_prob(Parameters p, const Array& x) const override {
    return xlogy(x, p[0]) + xlog1py(1 - x, -p[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return astype(rng::uniform(key, shape) < mean(p), DType::i64);
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return p[0] * (1.0 - p[0]); }
};

struct BernoulliLogitsFamily final : BernoulliFamily {
  BernoulliLogitsFamily() : BernoulliFamily({"logits", constraints::extended_real}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    return -softplus((1.0 - 2.0 * x) * p[0]);
  }
  Array mean(Parameters p) const override { return sigmoid(p[0]); }
  Array variance(Parameters p) const override { return sigmoid(p[0]) * sigmoid(-p[0]); }
};

struct PoissonFamily final : Family {
  PoissonFamily() : Family("Poisson", {{"rate", constraints::nonnegative}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative_integer; }
  Array log_prob(Parameters p, const Array& x) const override {
    return xlogy(x, p[0]) - p[0] - lgamma(x + 1);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::poisson_draw(key, p[0], shape);
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return p[0]; }
};

}  // namespace

Bernoulli::Bernoulli(const Operand& probs) : Distribution(family_of<BernoulliFamily>(), {probs}) {}
Bernoulli Bernoulli::logits(const Operand& logits) {
  return {family_of<BernoulliLogitsFamily>(), {logits}};
}
Poisson::Poisson(const Operand& rate) : Distribution(family_of<PoissonFamily>(), {rate}) {}

}  // namespace tracery
