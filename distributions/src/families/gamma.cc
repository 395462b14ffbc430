// The gamma and beta distributions, their other parameterisations, and the inverse gamma.
#include "draws.h"
#include "families/continuous_family.h"
#include "families/large_shapes.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::unit_interval;
using detail::ContinuousFamily;
using detail::gamma_log_prob;
using detail::log_gamma_draw;
using detail::Unrounded;

struct GammaFamily : ContinuousFamily {
  using ContinuousFamily::ContinuousFamily;
  GammaFamily() : ContinuousFamily("Gamma", {{"concentration", positive}, {"rate", positive}}) {}
  virtual Array concentration(Parameters p) const { return p[0]; }
  virtual Array rate(Parameters p) const { return p[1]; }

  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::vanishing_at_infinity(x, gamma_log_prob(concentration(p), rate(p), x, log(x)));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return gamma_log_prob(concentration(p), rate(p), x.value, x.log_distance(0.0));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::above_zero(exp(log_gamma_draw(key, concentration(p), shape)) / rate(p));
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    return log_gamma_draw(key, concentration(p), shape) - log(rate(p));
  }
  Array mean(Parameters p) const override { return concentration(p) / rate(p); }
  Array variance(Parameters p) const override { return mean(p) / rate(p); }
  Array log_below(Parameters p, const Array& x) const override {
    return log_gammainc(concentration(p), rate(p) * x);
  }
  Array log_above(Parameters p, const Array& x) const override {
    return log_gammaincc(concentration(p), rate(p) * x);
  }
  Array icdf(Parameters p, const Array& q) const override {
    return gammaincinv(concentration(p), q) / rate(p);
  }
};

struct Chi2Family final : GammaFamily {
  Chi2Family() : GammaFamily("Chi2", {{"df", positive}}) {}
  Array concentration(Parameters p) const override { return 0.5 * p[0]; }
  Array rate(Parameters) const override { return 0.5; }
};

struct InverseGammaFamily final : ContinuousFamily {
  InverseGammaFamily()
      : ContinuousFamily("InverseGamma", {{"concentration", positive}, {"rate", positive}}) {}
  Constraint support(Parameters) const override { return positive; }
  Array log_prob(Parameters p, const Array& x) const override {
    return density(p, p[1] / x, log(x));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    const Array log_x = x.log_distance(0.0);
    return density(p, p[1] * exp(-log_x), log_x);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[1] * exp(-log_gamma_draw(key, p[0], shape));
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    return log(p[1]) - log_gamma_draw(key, p[0], shape);
  }
  Array mean(Parameters p) const override {
    return where(p[0] > 1.0, p[1] / (p[0] - 1.0), infinity);
  }
  Array variance(Parameters p) const override {
    return where(p[0] > 2.0, square(mean(p)) / (p[0] - 2.0), infinity);
  }
  Array log_below(Parameters p, const Array& x) const override {
    return log_gammaincc(p[0], p[1] / x);
  }
  Array log_above(Parameters p, const Array& x) const override {
    return log_gammainc(p[0], p[1] / x);
  }
  Array icdf(Parameters p, const Array& q) const override { return p[1] / gammainccinv(p[0], q); }

 private:
  static Array density(Parameters p, const Array& rate_over_x, const Array& log_x) {
    const Array plain = -(p[0] + 1.0) * log_x - rate_over_x + (p[0] * log(p[1]) - lgamma(p[0]));
    return detail::refined_gamma(plain, p[0], rate_over_x, log_x);
  }
};

struct BetaFamily : ContinuousFamily {
  using ContinuousFamily::ContinuousFamily;
  BetaFamily()
      : ContinuousFamily("Beta", {{"concentration1", positive}, {"concentration0", positive}}) {}
  virtual std::pair<Array, Array> concentrations(Parameters p) const { return {p[0], p[1]}; }

  Constraint support(Parameters) const override { return unit_interval; }
  Array log_prob(Parameters p, const Array& x) const override {
    return density(p, x, log(x), 1.0 - x, log1p(-x));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    const Array log_rest = x.log_distance(1.0);
    return density(p, x.value, x.log_distance(0.0), exp(log_rest), log_rest);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::inside_unit_interval(sigmoid(sample_point(p, key, shape)));
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    const auto [a, b] = concentrations(p);
    const Array keys = rng::split(key);
    return log_gamma_draw(keys[0], a, shape) - log_gamma_draw(keys[1], b, shape);
  }
  Array mean(Parameters p) const override {
    const auto [a, b] = concentrations(p);
    return a / (a + b);
  }
  Array variance(Parameters p) const override {
    const auto [a, b] = concentrations(p);
    return mean(p) * (b / (a + b)) / (a + b + 1.0);
  }
  Array log_below(Parameters p, const Array& x) const override {
    const auto [a, b] = concentrations(p);
    return log_betainc(a, b, x);
  }
  Array log_above(Parameters p, const Array& x) const override {
    const auto [a, b] = concentrations(p);
    return log_betaincc(a, b, x);
  }
  Array icdf(Parameters p, const Array& q) const override {
    const auto [a, b] = concentrations(p);
    return betaincinv(a, b, q);
  }

 private:
  Array density(Parameters p, const Array& x, const Array& log_x, const Array& rest,
                const Array& log_rest) const {
    const auto [a, b] = concentrations(p);
    const Array plain =
        guarded_multiply(a - 1.0, log_x) + guarded_multiply(b - 1.0, log_rest) - betaln(a, b);
    return detail::refined_beta(plain, a, b, x, rest, log_x + log_rest);
  }
};

struct BetaProportionFamily final : BetaFamily {
  BetaProportionFamily()
      : BetaFamily("BetaProportion", {{"mean", unit_interval}, {"concentration", positive}}) {}
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[0] > 0.0 && p[0] < 1.0, "mean must be strictly between 0 and 1"}};
  }
  std::pair<Array, Array> concentrations(Parameters p) const override {
    return {p[0] * p[1], (1.0 - p[0]) * p[1]};
  }
};

}  // namespace

Gamma::Gamma(const Operand& concentration, const Operand& rate)
    : Distribution(family_of<GammaFamily>(), {concentration, rate}) {}
Chi2::Chi2(const Operand& df) : Distribution(family_of<Chi2Family>(), {df}) {}
InverseGamma::InverseGamma(const Operand& concentration, const Operand& rate)
    : Distribution(family_of<InverseGammaFamily>(), {concentration, rate}) {}
Beta::Beta(const Operand& concentration1, const Operand& concentration0)
    : Distribution(family_of<BetaFamily>(), {concentration1, concentration0}) {}
BetaProportion::BetaProportion(const Operand& mean, const Operand& concentration)
    : Distribution(family_of<BetaProportionFamily>(), {mean, concentration}) {}

}  // namespace tracery
