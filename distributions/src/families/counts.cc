// Counts without an upper limit, and the shared parts of all families of integers.
#include <tracery/distributions/discrete.h>

#include <numbers>

#include "distributions/src/draws.h"
#include "distributions/src/families/counting.h"

namespace tracery {
namespace detail {
namespace {

// Below this, what log-gamma formulas lose to cancellation is at most about 1e-9.
constexpr double large_count = 1e6;

bool known_small(const Array& counts) {
  return counts.is_concrete() && !any(counts >= large_count).item<bool>();
}

// `plain`, but by Stirling's series where a large count is near the rate.
Array refined_poisson(const Array& plain, const Array& count, const Array& rate) {
  if (known_small(count)) return plain;
  const Array excess = (rate - count) / count;
  const Array series = count * (log1p(excess) - excess) -
                       (0.5 * log(2 * std::numbers::pi * count) + 1.0 / (12.0 * count));
  return where(count >= large_count && abs(excess) < 0.5, series, plain);
}

class PoissonFamily : public CountFamily {
 public:
  explicit PoissonFamily(bool is_log = false)
      : CountFamily("Poisson", {is_log ? Parameter{"log_rate", constraints::extended_real}
                                       : Parameter{"rate", constraints::nonnegative}}),
        is_log_(is_log) {}
  Constraint support(Parameters) const override { return constraints::nonnegative_integer; }
  Array log_prob(Parameters p, const Array& x) const override {
    if (!is_log_) return poisson_log_prob(x, p[0]);
    const Array rate = mean(p);
    return refined_poisson(guarded_multiply(x, p[0]) - rate - lgamma(x + 1), x, rate);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return poisson_draw(key, mean(p), shape);
  }
  Array mean(Parameters p) const override { return is_log_ ? exp(p[0]) : p[0]; }
  Array variance(Parameters p) const override { return mean(p); }

 private:
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    return upper ? log_gammainc(k + 1.0, mean(p)) : log_gammaincc(k + 1.0, mean(p));
  }

  bool is_log_;
};

// A Poisson count whose rate has a gamma distribution.
class NegativeBinomialFamily : public CountFamily {
 public:
  using CountFamily::CountFamily;
  Constraint support(Parameters) const override { return constraints::nonnegative_integer; }
  Array log_prob(Parameters p, const Array& x) const override {
    const auto [concentration, scale] = gamma(p);
    Array plain = xlogy(x, scale) - (x + concentration) * log1p(scale) +
                  (log_rising_factorial(concentration, x) - lgamma(x + 1));
    if (known_small(x)) return plain;
    // The same, with the terms that grow with the count cancelled by hand.
    const Array regrouped =
        -(x * log1p(1.0 / scale)) - concentration * log1p(scale) +
        (log_rising_factorial(x + 1.0, concentration - 1.0) - lgamma(concentration));
    return where(x >= large_count && x > concentration, regrouped, plain);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const auto [concentration, scale] = gamma(p);
    const Array keys = rng::split(key);
    return poisson_draw(keys[0], exp(log_gamma_draw(keys[1], concentration, shape)) * scale, shape);
  }
  Array variance(Parameters p) const override { return mean(p) * (1.0 + gamma(p).second); }

 private:
  // The concentration and scale of the rate.
  virtual std::pair<Array, Array> gamma(Parameters p) const = 0;

  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    const auto [concentration, scale] = gamma(p);
    return log_beta_tail(concentration, k + 1.0, 1.0 / (1.0 + scale), scale / (1.0 + scale), upper);
  }
};

struct NegativeBinomial2Family final : NegativeBinomialFamily {
  NegativeBinomial2Family()
      : NegativeBinomialFamily("NegativeBinomial2", {{"mean", constraints::nonnegative},
                                                     {"concentration", constraints::positive}}) {}
  std::pair<Array, Array> gamma(Parameters p) const override { return {p[1], p[0] * (1.0 / p[1])}; }
  Array mean(Parameters p) const override { return p[0]; }
};

struct GammaPoissonFamily final : NegativeBinomialFamily {
  GammaPoissonFamily()
      : NegativeBinomialFamily("GammaPoisson", {{"concentration", constraints::positive},
                                                {"rate", constraints::positive}}) {}
  std::pair<Array, Array> gamma(Parameters p) const override { return {p[0], 1.0 / p[1]}; }
  Array mean(Parameters p) const override { return p[0] / p[1]; }
};

class GeometricFamily : public CountFamily {
 public:
  explicit GeometricFamily(bool is_logit = false)
      : CountFamily("Geometric", {Chance::declare(is_logit)}), is_logit_(is_logit) {}
  Constraint support(Parameters) const override { return constraints::nonnegative_integer; }
  Array log_prob(Parameters p, const Array& x) const override {
    return guarded_multiply(x, chance(p).log_failure()) + chance(p).log_success();
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return astype(log1p(-rng::uniform(key, shape)) / chance(p).log_failure(), DType::i64);
  }
  Array mean(Parameters p) const override { return chance(p).failure() / chance(p).success(); }
  Array variance(Parameters p) const override { return mean(p) / chance(p).success(); }
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[0] > (is_logit_ ? -unbounded : 0.0), "a success must be possible"}};
  }

 private:
  Chance chance(Parameters p) const { return {p[0], is_logit_}; }
  Array log_tail(Parameters p, const Array& k, bool upper) const override {
    const Array all_fail = (k + 1.0) * chance(p).log_failure();
    return upper ? all_fail : log1mexp(all_fail);
  }

  bool is_logit_;
};

}  // namespace

Array CountFamily::anywhere(Parameters p, const Array& value, bool upper) const {
  const auto [least, most] = ends_of(support(p));
  const Array before = value < least;
  const Array after = value >= most;
  return tail_or_limit(log_tail(p, where(before || after, least, floor(value)), upper), before,
                       after, upper);
}

Array poisson_log_prob(const Array& count, const Array& rate) {
  return refined_poisson(xlogy(count, rate) - rate - lgamma(count + 1), count, rate);
}

Array binomial_log_prob(const Array& count, const Array& total_count, const Chance& chance) {
  const Array rest = total_count - count;
  Array plain = guarded_multiply(count, chance.log_success()) +
                guarded_multiply(rest, chance.log_failure()) +
                (lgamma(total_count + 1.0) - lgamma(count + 1.0) - lgamma(rest + 1.0));
  if (known_small(total_count)) return plain;
  // Successes and failures are two Poisson counts, given their sum.
  const Array conditioned = poisson_log_prob(count, total_count * chance.success()) +
                            poisson_log_prob(rest, total_count * chance.failure()) -
                            poisson_log_prob(total_count, total_count);
  return where(total_count >= large_count && isfinite(conditioned), conditioned, plain);
}

Array log_beta_tail(const Array& a, const Array& b, const Array& x, const Array& rest, bool upper) {
  return upper ? where(x < 0.5, log_betaincc(a, b, x), log_betainc(b, a, rest))
               : where(x < 0.5, log_betainc(a, b, x), log_betaincc(b, a, rest));
}

}  // namespace detail

using detail::OnLogScale;

Poisson::Poisson(const Operand& rate) : Distribution(family_of<detail::PoissonFamily>(), {rate}) {}
Poisson Poisson::log_rate(const Operand& log_rate) {
  return {family_of<OnLogScale<detail::PoissonFamily>>(), {log_rate}};
}
NegativeBinomial2::NegativeBinomial2(const Operand& mean, const Operand& concentration)
    : Distribution(family_of<detail::NegativeBinomial2Family>(), {mean, concentration}) {}
GammaPoisson::GammaPoisson(const Operand& concentration, const Operand& rate)
    : Distribution(family_of<detail::GammaPoissonFamily>(), {concentration, rate}) {}
Geometric::Geometric(const Operand& probs)
    : Distribution(family_of<detail::GeometricFamily>(), {probs}) {}
Geometric Geometric::logits(const Operand& logits) {
  return {family_of<OnLogScale<detail::GeometricFamily>>(), {logits}};
}

}  // namespace tracery
