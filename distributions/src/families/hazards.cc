// Distributions with a cumulative hazard H in closed form: P(X > x) = exp(-H(x)).
#include <numbers>

#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::nonnegative;
using constraints::positive;
using detail::Unrounded;
using detail::vanishing_at_infinity;

// lgamma(x + 2 t) - 2 lgamma(x + t) + lgamma(x), by its series where those would cancel.
Array lgamma_curvature(const Array& x, const Array& t) {
  const Array series =
      polygamma(1, x) +
      t * (polygamma(2, x) + t * (7.0 / 12 * polygamma(3, x) + t * 0.25 * polygamma(4, x)));
  return where(t < 1e-3 * x, square(t) * series,
               log_rising_factorial(x, 2.0 * t) - 2.0 * log_rising_factorial(x, t));
}

struct HazardFamily : detail::ContinuousFamily {
  using ContinuousFamily::ContinuousFamily;
  virtual Array log_hazard(Parameters p, const Array& x) const = 0;  // log H(x)
  virtual Array at_hazard(Parameters p, const Array& h) const = 0;   // the x with H(x) = h

  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return at_hazard(p, -log(detail::open_uniform(key, shape)));
  }
  Array log_below(Parameters p, const Array& x) const final {
    return detail::log1mexp_exp(log_hazard(p, x));
  }
  Array log_above(Parameters p, const Array& x) const override { return -exp(log_hazard(p, x)); }
  Array icdf(Parameters p, const Array& q) const final { return at_hazard(p, -log1p(-q)); }
};

struct ExponentialFamily final : HazardFamily {
  ExponentialFamily() : HazardFamily("Exponential", {{"rate", positive}}) {}
  Constraint support(Parameters) const override { return nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override { return log(p[0]) - p[0] * x; }
  Array mean(Parameters p) const override { return 1.0 / p[0]; }
  Array variance(Parameters p) const override { return square(mean(p)); }
  Array log_above(Parameters p, const Array& x) const override { return -p[0] * x; }
  Array log_hazard(Parameters p, const Array& x) const override { return log(p[0]) + log(x); }
  Array at_hazard(Parameters p, const Array& h) const override { return h / p[0]; }
};

struct WeibullFamily final : HazardFamily {
  WeibullFamily() : HazardFamily("Weibull", {{"scale", positive}, {"concentration", positive}}) {}
  Constraint support(Parameters) const override { return nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array z = detail::over(x, p[0]);
    return vanishing_at_infinity(x, xlogy(p[1] - 1.0, z) - pow(z, p[1]) + log(p[1] / p[0]));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    const Array log_z = x.log_distance(0.0) - log(p[0]);
    return (p[1] - 1.0) * log_z - exp(p[1] * log_z) + log(p[1] / p[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::above_zero(HazardFamily::sample(p, key, shape));
  }
  Array mean(Parameters p) const override { return p[0] * exp(lgamma(1.0 + 1.0 / p[1])); }
  Array variance(Parameters p) const override {
    return square(mean(p)) * expm1(lgamma_curvature(1.0, 1.0 / p[1]));
  }
  Array log_hazard(Parameters p, const Array& x) const override {
    return p[1] * (log(x) - log(p[0]));
  }
  Array at_hazard(Parameters p, const Array& h) const override { return p[0] * pow(h, 1.0 / p[1]); }
};

struct GompertzFamily final : HazardFamily {
  GompertzFamily() : HazardFamily("Gompertz", {{"concentration", positive}, {"rate", positive}}) {}
  Constraint support(Parameters) const override { return nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return vanishing_at_infinity(x, p[1] * x - p[0] * expm1(p[1] * x) + (log(p[0]) + log(p[1])));
  }
  Array mean(Parameters p) const override { return expectation(at_nodes(p)); }
  Array variance(Parameters p) const override {
    const Array values = at_nodes(p);
    return expectation(square(values - expand_dims(expectation(values), -1)));
  }
  Array log_hazard(Parameters p, const Array& x) const override {
    return log(p[0]) + p[1] * x + log1mexp(-p[1] * x);
  }
  Array at_hazard(Parameters p, const Array& h) const override { return log1p(h / p[0]) / p[1]; }

 private:
  // The moments are not elementary. H(X) is a standard exponential, and in its logarithm the
  // trapezoid rule reaches full precision with these nodes.
  static constexpr double spacing = 0.25;
  static Array nodes() { return exp(spacing * arange(-160, 17)); }
  Array at_nodes(Parameters p) const {
    return at_hazard(std::vector{expand_dims(p[0], -1), expand_dims(p[1], -1)}, nodes());
  }
  static Array expectation(const Array& values) {
    return sum(values * (spacing * nodes() * exp(-nodes())), -1);
  }
};

struct ParetoFamily final : HazardFamily {
  ParetoFamily() : HazardFamily("Pareto", {{"scale", positive}, {"alpha", positive}}) {}
  Constraint support(Parameters p) const override { return constraints::greater_than(p[0]); }
  Array log_prob(Parameters p, const Array& x) const override {
    return density(p, detail::log_ratio(x, p[0]));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return density(p, softplus(x.log_distance(p[0]) - log(p[0])));
  }
  Array mean(Parameters p) const override {
    return where(p[1] > 1.0, p[0] * p[1] / (p[1] - 1.0), infinity);
  }
  Array variance(Parameters p) const override {
    return where(p[1] > 2.0, square(mean(p)) / (p[1] * (p[1] - 2.0)), infinity);
  }
  Array log_hazard(Parameters p, const Array& x) const override {
    return log(p[1] * detail::log_ratio(x, p[0]));
  }
  Array at_hazard(Parameters p, const Array& h) const override { return p[0] * exp(h / p[1]); }

 private:
  static Array density(Parameters p, const Array& log_ratio) {
    return -(p[1] + 1.0) * log_ratio + (log(p[1]) - log(p[0]));
  }
};

struct LogLogisticFamily final : detail::ContinuousFamily {
  LogLogisticFamily()
      : ContinuousFamily("LogLogistic", {{"scale", positive}, {"concentration", positive}}) {}
  Constraint support(Parameters) const override { return positive; }
  Array log_prob(Parameters p, const Array& x) const override { return density(p, log(x)); }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    return density(p, x.log_distance(0.0));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::above_zero(icdf(p, detail::open_uniform(key, shape)));
  }
  Array mean(Parameters p) const override {
    return where(p[1] > 1.0, p[0] * angle(p) / sin(angle(p)), infinity);
  }
  Array variance(Parameters p) const override {
    const Array t = 1.0 / p[1];
    return where(
        p[1] > 2.0,
        square(mean(p)) * expm1(lgamma_curvature(1.0, t) + lgamma_curvature(1.0 - 2.0 * t, t)),
        infinity);
  }
  Array log_below(Parameters p, const Array& x) const override {
    return log_sigmoid(log_odds(p, log(x)));
  }
  Array log_above(Parameters p, const Array& x) const override {
    return log_sigmoid(-log_odds(p, log(x)));
  }
  Array icdf(Parameters p, const Array& q) const override { return p[0] * exp(logit(q) / p[1]); }

 private:
  static Array angle(Parameters p) { return std::numbers::pi / p[1]; }
  static Array log_odds(Parameters p, const Array& log_x) { return p[1] * (log_x - log(p[0])); }
  static Array density(Parameters p, const Array& log_x) {
    const Array z = log_odds(p, log_x);
    return log_sigmoid(z) + log_sigmoid(-z) + log(p[1]) - log_x;
  }
};

struct KumaraswamyFamily final : HazardFamily {
  KumaraswamyFamily()
      : HazardFamily("Kumaraswamy", {{"concentration1", positive}, {"concentration0", positive}}) {}
  Constraint support(Parameters) const override { return constraints::unit_interval; }
  Array log_prob(Parameters p, const Array& x) const override {
    // At 0 the density is finite only for a = 1, and the logarithm would lose its slope.
    return density(p, log(x), where(x == 0.0, log1p(-x), log1mexp(p[0] * log(x))));
  }
  Array log_prior(Parameters p, const Unrounded& x) const override {
    const Array log_x = x.log_distance(0.0);
    const Array to_one = x.log_distance(1.0);
    return density(p, log_x, where(to_one < -200.0, log(p[0]) + to_one, log1mexp(p[0] * log_x)));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::inside_unit_interval(HazardFamily::sample(p, key, shape));
  }
  Array mean(Parameters p) const override { return moment(p, 1); }
  Array variance(Parameters p) const override {
    const Array t = 1.0 / p[0];
    return -moment(p, 2) * expm1(lgamma_curvature(1.0 + p[1], t) - lgamma_curvature(1.0, t));
  }
  Array log_hazard(Parameters p, const Array& x) const override {
    const Array log_power = p[0] * log(x);
    return log(p[1]) + where(log_power < -40.0, log_power, log(-log1mexp(log_power)));
  }
  Array at_hazard(Parameters p, const Array& h) const override {
    return exp(log1mexp(-h / p[1]) / p[0]);
  }

 private:
  // `log_rest` is log(1 - x^a).
  static Array density(Parameters p, const Array& log_x, const Array& log_rest) {
    return guarded_multiply(p[0] - 1.0, log_x) + guarded_multiply(p[1] - 1.0, log_rest) +
           (log(p[0]) + log(p[1]));
  }
  static Array moment(Parameters p, double order) {
    return p[1] * exp(betaln(1.0 + order / p[0], p[1]));
  }
};

}  // namespace

Exponential::Exponential(const Operand& rate)
    : Distribution(family_of<ExponentialFamily>(), {rate}) {}
Weibull::Weibull(const Operand& scale, const Operand& concentration)
    : Distribution(family_of<WeibullFamily>(), {scale, concentration}) {}
Gompertz::Gompertz(const Operand& concentration, const Operand& rate)
    : Distribution(family_of<GompertzFamily>(), {concentration, rate}) {}
Pareto::Pareto(const Operand& scale, const Operand& alpha)
    : Distribution(family_of<ParetoFamily>(), {scale, alpha}) {}
LogLogistic::LogLogistic(const Operand& scale, const Operand& concentration)
    : Distribution(family_of<LogLogisticFamily>(), {scale, concentration}) {}
Kumaraswamy::Kumaraswamy(const Operand& concentration1, const Operand& concentration0)
    : Distribution(family_of<KumaraswamyFamily>(), {concentration1, concentration0}) {}

}  // namespace tracery
