// Distributions with a cumulative hazard H in closed form: P(X > x) = exp(-H(x)).
#include "distributions/src/families/continuous_family.h"

namespace tracery {
namespace {

using constraints::nonnegative;
using constraints::positive;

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
    return xlogy(p[1] - 1.0, z) - pow(z, p[1]) + log(p[1] / p[0]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::above_zero(HazardFamily::sample(p, key, shape));
  }
  Array mean(Parameters p) const override { return p[0] * exp(lgamma(1.0 + 1.0 / p[1])); }
  Array variance(Parameters p) const override {
    return square(mean(p)) * expm1(lgamma(1.0 + 2.0 / p[1]) - 2.0 * lgamma(1.0 + 1.0 / p[1]));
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
    return p[1] * x - p[0] * expm1(p[1] * x) + (log(p[0]) + log(p[1]));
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
    return -(p[1] + 1.0) * log(x) + (log(p[1]) + p[1] * log(p[0]));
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
};

struct KumaraswamyFamily final : HazardFamily {
  KumaraswamyFamily()
      : HazardFamily("Kumaraswamy", {{"concentration1", positive}, {"concentration0", positive}}) {}
  Constraint support(Parameters) const override { return constraints::unit_interval; }
  Array log_prob(Parameters p, const Array& x) const override {
    // 1 - x^a. At 0 the density is finite only for a = 1, and the logarithm would lose its slope.
    const Array rest = where(x == 0.0, 1.0 - x, -expm1(p[0] * log(x)));
    return xlogy(p[0] - 1.0, x) + xlogy(p[1] - 1.0, rest) + (log(p[0]) + log(p[1]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return detail::inside_unit_interval(HazardFamily::sample(p, key, shape));
  }
  Array mean(Parameters p) const override { return moment(p, 1); }
  Array variance(Parameters p) const override { return moment(p, 2) - square(moment(p, 1)); }
  Array log_hazard(Parameters p, const Array& x) const override {
    const Array log_power = p[0] * log(x);
    return log(p[1]) + where(log_power < -40.0, log_power, log(-log1mexp(log_power)));
  }
  Array at_hazard(Parameters p, const Array& h) const override {
    return exp(log1mexp(-h / p[1]) / p[0]);
  }

 private:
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
Kumaraswamy::Kumaraswamy(const Operand& concentration1, const Operand& concentration0)
    : Distribution(family_of<KumaraswamyFamily>(), {concentration1, concentration0}) {}

}  // namespace tracery
