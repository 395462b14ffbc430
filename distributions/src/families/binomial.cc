// Counts with an upper limit: successes among trials, and the uniform distribution of integers.
#include <tracery/core/control_flow.h>
#include <tracery/distributions/discrete.h>

#include "draws.h"
#include "families/counting.h"
#include "families/large_shapes.h"

namespace tracery {
namespace {

using constraints::integer_interval;
using constraints::nonnegative_integer;
using constraints::positive;
using detail::Chance;
using detail::CountFamily;
using detail::OnLogScale;

class BernoulliFamily : public CountFamily {
 public:
  explicit BernoulliFamily(bool is_logit = false)
      : CountFamily("Bernoulli", {Chance::declare(is_logit)}), is_logit_(is_logit) {}
  Constraint support(Parameters) const override { return constraints::boolean; }
  Array log_prob(Parameters p, const Array& x) const override {
    if (is_logit_) return -softplus((1.0 - 2.0 * x) * p[0]);
    return xlogy(x, p[0]) + xlog1py(1 - x, -p[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return astype(rng::uniform(key, shape) < mean(p), DType::i64);
  }
  Array mean(Parameters p) const override { return chance(p).success(); }
  Array variance(Parameters p) const override { return mean(p) * chance(p).failure(); }

 private:
  Chance chance(Parameters p) const { return {p[0], is_logit_}; }
  Array log_tail(Parameters p, const Array& /*k*/, bool upper) const override {
    return upper ? chance(p).log_success() : chance(p).log_failure();
  }

  bool is_logit_;
};

class BinomialFamily : public CountFamily {
 public:
  explicit BinomialFamily(bool is_logit = false)
      : CountFamily("Binomial", {{"total_count", nonnegative_integer}, Chance::declare(is_logit)}),
        is_logit_(is_logit) {}
  Constraint support(Parameters p) const override { return integer_interval(0, p[0]); }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::binomial_log_prob(x, p[0], chance(p));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::binomial_draw(key, p[0], chance(p).success(), shape);
  }
  Array mean(Parameters p) const override { return p[0] * chance(p).success(); }
  Array variance(Parameters p) const override { return mean(p) * chance(p).failure(); }

 private:
  Chance chance(Parameters p) const { return {p[1], is_logit_}; }
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    return detail::log_beta_tail(p[0] - k, k + 1.0, chance(p).failure(), chance(p).success(),
                                 upper);
  }

  bool is_logit_;
};

struct BetaBinomialFamily final : CountFamily {
  BetaBinomialFamily()
      : CountFamily("BetaBinomial", {{"concentration1", positive},
                                     {"concentration0", positive},
                                     {"total_count", nonnegative_integer}}) {}
  Constraint support(Parameters p) const override { return integer_interval(0, p[2]); }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array rest = p[2] - x;
    Array plain = log_rising_factorial(p[0], x) + log_rising_factorial(p[1], rest) -
                  log_rising_factorial(p[0] + p[1], p[2]) +
                  (lgamma(p[2] + 1.0) - lgamma(x + 1.0) - lgamma(rest + 1.0));
    if (detail::known_small(p[2])) return plain;
    // They are two negative binomial counts of any one scale, given their sum.
    const Array scale = stop_gradient(p[2] / (p[0] + p[1]));
    const Array conditioned = detail::negative_binomial_log_prob(x, p[0], scale) +
                              detail::negative_binomial_log_prob(rest, p[1], scale) -
                              detail::negative_binomial_log_prob(p[2], p[0] + p[1], scale);
    return where(p[2] >= detail::large_shape && isfinite(conditioned), conditioned, plain);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key, 3);
    const Array probs = sigmoid(detail::log_gamma_draw(keys[0], p[0], shape) -
                                detail::log_gamma_draw(keys[1], p[1], shape));
    return detail::binomial_draw(keys[2], p[2], probs, shape);
  }
  Array mean(Parameters p) const override { return p[2] * p[0] / (p[0] + p[1]); }
  Array variance(Parameters p) const override {
    const Array both = p[0] + p[1];
    return mean(p) * (p[1] / both) * (both + p[2]) / (both + 1.0);
  }
  // There is no closed form, so the probabilities are summed.
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    const auto add = [&](const Array& count, const Array& total) {
      const Array in_tail = upper ? count > k && count <= p[2] : count <= k;
      return where(in_tail, logaddexp(total, log_prob(p, count)), total);
    };
    const Shape shape = broadcast_shapes(k.shape(), broadcast_shapes(p[0].shape(), p[1].shape()));
    const Array last = astype(max(where(isfinite(p[2]), p[2], 0.0)), DType::i64);
    return minimum(fori_loop(0, last + 1, add, full(shape, -detail::unbounded)), 0.0);
  }
};

struct DiscreteUniformFamily final : CountFamily {
  DiscreteUniformFamily()
      : CountFamily("DiscreteUniform",
                    {{"low", constraints::integer}, {"high", constraints::integer}}) {}
  static Array size(Parameters p) { return p[1] - p[0] + 1.0; }
  Constraint support(Parameters p) const override { return integer_interval(p[0], p[1]); }
  Array log_prob(Parameters p, const Array& /*x*/) const override { return -log(size(p)); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return astype(p[0], DType::i64) +
           rng::randint(key, shape, 0, maximum(astype(size(p), DType::i64), 1));
  }
  Array mean(Parameters p) const override { return 0.5 * (p[0] + p[1]); }
  Array variance(Parameters p) const override { return (square(size(p)) - 1.0) / 12.0; }
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    return log((upper ? p[1] - k : k - p[0] + 1.0) / size(p));
  }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[0] <= p[1], "low must be at most high"}};
  }
};

}  // namespace

Bernoulli::Bernoulli(const Operand& probs) : Distribution(family_of<BernoulliFamily>(), {probs}) {}
Bernoulli Bernoulli::logits(const Operand& logits) {
  return {family_of<OnLogScale<BernoulliFamily>>(), {logits}};
}
Binomial::Binomial(const Operand& total_count, const Operand& probs)
    : Distribution(family_of<BinomialFamily>(), {total_count, probs}) {}
Binomial Binomial::logits(const Operand& total_count, const Operand& logits) {
  return {family_of<OnLogScale<BinomialFamily>>(), {total_count, logits}};
}
BetaBinomial::BetaBinomial(const Operand& concentration1, const Operand& concentration0,
                           const Operand& total_count)
    : Distribution(family_of<BetaBinomialFamily>(), {concentration1, concentration0, total_count}) {
}
DiscreteUniform::DiscreteUniform(const Operand& low, const Operand& high)
    : Distribution(family_of<DiscreteUniformFamily>(), {low, high}) {}

}  // namespace tracery
