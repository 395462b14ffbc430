// Counts without an upper limit, and the shared parts of all families of integers.
#include <tracery/distributions/discrete.h>

#include "draws.h"
#include "families/counting.h"
#include "families/large_shapes.h"

namespace tracery {
namespace detail::inline distributions {
namespace {

Array refined_poisson(const Array& plain, const Array& count, const Array& rate) {
  return known_small(count) ? plain : refined_gamma(plain, count, rate, log(count));
}

class PoissonFamily : public CountFamily {
 public:
  explicit PoissonFamily(bool is_log = false)
      : CountFamily("Poisson", {is_log ? Parameter{"log_rate", constraints::extended_real}
                                       : Parameter{"rate", constraints::nonnegative}}),
        is_log_(is_log) {}
  Constraint support(Parameters) const override { return constraints::nonnegative_integer; }
  Array log_prob(Parameters p, const Array& x) const override {
    if (!is_log_) return vanishing_at_infinity(p[0], poisson_log_prob(x, p[0]));
    const Array rate = mean(p);
    return vanishing_at_infinity(
        rate, refined_poisson(guarded_multiply(x, p[0]) - rate - lgamma(x + 1), x, rate));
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
    return negative_binomial_log_prob(x, concentration, scale);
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
    // Near the Poisson limit, 1 / (1 + scale) rounds towards 1, and a Poisson tail is exact.
    const Array nearly_poisson = concentration > 1e8 * (k + 1.0);
    const Array rate = where(nearly_poisson, (concentration + 0.5 * k) * log1p(scale), 0.0);
    return where_needed(nearly_poisson,
                        upper ? log_gammainc(k + 1.0, rate) : log_gammaincc(k + 1.0, rate),
                        log_beta_tail(where_needed(nearly_poisson, 1.0, concentration), k + 1.0,
                                      1.0 / (1.0 + scale), scale / (1.0 + scale), upper));
  }
};

struct NegativeBinomial2Family final : NegativeBinomialFamily {
  NegativeBinomial2Family()
      : NegativeBinomialFamily("NegativeBinomial2", {{"mean", constraints::nonnegative},
                                                     {"concentration", constraints::positive}}) {}
  std::pair<Array, Array> gamma(Parameters p) const override {
    const Array concentration = short_of_infinity(p[1]);
    return {concentration, p[0] * (1.0 / concentration)};
  }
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
    return as_count(log1p(-rng::uniform(key, shape)) / chance(p).log_failure());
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
  const Array powers =
      guarded_multiply(count, chance.log_success()) + guarded_multiply(rest, chance.log_failure());
  if (known_small(total_count)) {
    return powers + (lgamma(total_count + 1.0) - lgamma(count + 1.0) - lgamma(rest + 1.0));
  }
  const Array fewer = minimum(count, rest);
  const Array plain =
      powers + (log_rising_factorial(total_count - fewer + 1.0, fewer) - lgamma(fewer + 1.0));
  // Successes and failures are two Poisson counts, given their sum.
  const Array conditioned = poisson_log_prob(count, total_count * chance.success()) +
                            poisson_log_prob(rest, total_count * chance.failure()) -
                            poisson_log_prob(total_count, total_count);
  return where(total_count >= large_shape && isfinite(conditioned), conditioned, plain);
}

Array negative_binomial_log_prob(const Array& count, const Array& concentration,
                                 const Array& scale) {
  Array plain = xlogy(count, scale) - (count + concentration) * log1p(scale) +
                (log_rising_factorial(concentration, count) - lgamma(count + 1));
  if (known_small(count)) return plain;
  // The same, with the terms that grow with the count cancelled by hand.
  const Array regrouped =
      -(count * log1p(1.0 / scale)) - concentration * log1p(scale) +
      (log_rising_factorial(count + 1.0, concentration - 1.0) - lgamma(concentration));
  return refined_beta(where(count >= large_shape && count > concentration, regrouped, plain),
                      concentration, count, 1.0 / (1.0 + scale), scale / (1.0 + scale), log(count));
}

Array log_beta_tail(const Array& a, const Array& b, const Array& x, const Array& rest, bool upper) {
  return upper ? where(x < 0.5, log_betaincc(a, b, x), log_betainc(b, a, rest))
               : where(x < 0.5, log_betainc(a, b, x), log_betaincc(b, a, rest));
}

}  // namespace detail::inline distributions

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
