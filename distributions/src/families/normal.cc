// The normal distribution and its relatives.
#include <cmath>
#include <numbers>

#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::ContinuousFamily;
using detail::over;
using std::numbers::ln2;
using std::numbers::pi;
using std::numbers::sqrt2;

Array normal_log_prob(const Array& deviation, const Array& scale) {
  return -0.5 * square(over(deviation, scale)) - (log(scale) + 0.5 * std::log(2 * pi));
}

struct NormalFamily final : detail::LocationScaleFamily {
  NormalFamily() : LocationScaleFamily("Normal", {{"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    return normal_log_prob(x - p[0], p[1]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + p[1] * rng::normal(key, shape);
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return square(p[1]); }
  Array standard_log_cdf(Parameters, const Array& z) const override { return log_ndtr(z); }
  Array standard_quantile(Parameters, const Array& q) const override { return ndtri(q); }
};

struct HalfNormalFamily final : ContinuousFamily {
  HalfNormalFamily() : ContinuousFamily("HalfNormal", {{"scale", positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return normal_log_prob(x, p[0]) + ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] * abs(rng::normal(key, shape));
  }
  Array mean(Parameters p) const override { return p[0] * std::sqrt(2 / pi); }
  Array variance(Parameters p) const override { return square(p[0]) * (1 - 2 / pi); }
  Array log_below(Parameters p, const Array& x) const override {
    const Array z = over(x, sqrt2 * p[0]);
    return where(z < 1.0, log(erf(z)), log1p(-erfc(z)));
  }
  Array log_above(Parameters p, const Array& x) const override {
    const Array z = over(x, p[0]);
    return where(z < 1.0, log1p(-erf(z / sqrt2)), log_ndtr(-z) + ln2);
  }
  Array icdf(Parameters p, const Array& q) const override { return sqrt2 * p[0] * erfinv(q); }
};

struct LogNormalFamily final : ContinuousFamily {
  LogNormalFamily() : ContinuousFamily("LogNormal", {{"loc", real}, {"scale", positive}}) {}
  Constraint support(Parameters) const override { return positive; }
  Array log_prob(Parameters p, const Array& x) const override { return density(p, log(x)); }
  Array log_prior(Parameters p, const detail::Unrounded& x) const override {
    return density(p, x.log_distance(0.0));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return exp(sample_point(p, key, shape));
  }
  Array sample_point(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + p[1] * rng::normal(key, shape);
  }
  Array mean(Parameters p) const override { return exp(p[0] + 0.5 * square(p[1])); }
  Array variance(Parameters p) const override { return expm1(square(p[1])) * square(mean(p)); }
  Array log_below(Parameters p, const Array& x) const override {
    return log_ndtr(over(log(x) - p[0], p[1]));
  }
  Array log_above(Parameters p, const Array& x) const override {
    return log_ndtr(over(p[0] - log(x), p[1]));
  }
  Array icdf(Parameters p, const Array& q) const override { return exp(p[0] + p[1] * ndtri(q)); }

 private:
  static Array density(Parameters p, const Array& log_x) {
    return normal_log_prob(log_x - p[0], p[1]) - log_x;
  }
};

}  // namespace

Normal::Normal(const Operand& loc, const Operand& scale)
    : Distribution(family_of<NormalFamily>(), {loc, scale}) {}
HalfNormal::HalfNormal(const Operand& scale)
    : Distribution(family_of<HalfNormalFamily>(), {scale}) {}
LogNormal::LogNormal(const Operand& loc, const Operand& scale)
    : Distribution(family_of<LogNormalFamily>(), {loc, scale}) {}

}  // namespace tracery
