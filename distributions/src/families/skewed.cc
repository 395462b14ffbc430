// Distributions on the whole line that lean to one side.
#include <cmath>
#include <numbers>

#include "draws.h"
#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::ContinuousFamily;
using detail::icdf_by_search;
using detail::over;
using std::numbers::ln2;
using std::numbers::pi;
using std::numbers::sqrt2;

struct SkewNormalFamily final : ContinuousFamily {
  SkewNormalFamily()
      : ContinuousFamily("SkewNormal", {{"loc", real}, {"scale", positive}, {"shape", real}}) {}
  Constraint support(Parameters) const override { return real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::vanishing_at_infinity(x,
                                         standard_density(over(x - p[0], p[1]), p[2]) - log(p[1]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array pair = rng::normal(key, Shape{2} + shape);
    return p[0] + p[1] * (p[2] * abs(pair[0]) + pair[1]) / sqrt(1.0 + square(p[2]));
  }
  Array mean(Parameters p) const override { return p[0] + p[1] * standard_mean(p[2]); }
  Array variance(Parameters p) const override {
    return square(p[1]) * (1.0 - square(standard_mean(p[2])));
  }
  Array log_below(Parameters p, const Array& x) const override {
    return upper_tail(over(p[0] - x, p[1]), -p[2]);
  }
  Array log_above(Parameters p, const Array& x) const override {
    return upper_tail(over(x - p[0], p[1]), p[2]);
  }
  Array icdf(Parameters p, const Array& q) const override { return icdf_by_search(*this, p, q); }

 private:
  static Array standard_density(const Array& z, const Array& shape) {
    return log_ndtr(shape * z) - 0.5 * square(z) + 0.5 * std::log(2 / pi);
  }
  static Array standard_mean(const Array& shape) {
    return shape * sqrt(2 / pi / (1.0 + square(shape)));
  }

  // Owen's T function would cancel in the light tail. So the density is integrated from z away from
  // zero, by the trapezoid rule in the logarithm of the distance, which is exact to rounding here.
  static Array upper_tail(const Array& z, const Array& shape) {
    constexpr double spacing = 0.125;
    const Array u = spacing * arange(-96, 33);
    const Array bend = exp(-u - 8.0);
    const Array log_distances = u - bend;

    const Array is_right = z >= 0.0;
    const Array from = expand_dims(where(is_right, z, -z), -1);
    const Array lean = expand_dims(where(is_right, shape, -shape), -1);
    const Array curvature = 1.0 + square(minimum(lean, 0.0));
    const Array length = stop_gradient(1.0 / (curvature * from + sqrt(curvature)));
    const Array terms = standard_density(from + length * exp(log_distances), lean) + log(length) +
                        (log_distances + log(spacing * (1.0 + bend)));
    const Array outer = logsumexp(terms, -1);
    return where(is_right, outer, log1mexp(outer));
  }
};

// With w = asinh(z / sqrt(a + b)), sigmoid(2 w) is a Beta(a, b).
struct SkewStudentTFamily final : detail::LocationScaleFamily {
  SkewStudentTFamily()
      : LocationScaleFamily(
            "SkewStudentT",
            {{"a", positive}, {"b", positive}, {"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    const Array logit = logit_of(p, over(x - p[2], p[3]));
    return (p[0] + 0.5) * log_sigmoid(logit) + (p[1] + 0.5) * log_sigmoid(-logit) +
           (2 * ln2 - betaln(p[0], p[1]) - 0.5 * log(p[0] + p[1]) - log(p[3]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array logit =
        detail::log_gamma_draw(keys[0], p[0], shape) - detail::log_gamma_draw(keys[1], p[1], shape);
    return from_standard(p, sqrt(p[0] + p[1]) * sinh(0.5 * logit));
  }
  Array mean(Parameters p) const override {
    return where(p[0] > 0.5, where(p[1] > 0.5, from_standard(p, standard_mean(p)), infinity),
                 where(p[1] > 0.5, -infinity, undefined));
  }
  Array variance(Parameters p) const override {
    const Array total = p[0] + p[1];
    const Array squares =
        total * (square(p[0] - p[1]) + total - 2.0) / (4.0 * (p[0] - 1.0) * (p[1] - 1.0));
    const Array least = minimum(p[0], p[1]);
    return where(least > 1.0, square(p[3]) * (squares - square(standard_mean(p))),
                 where(least > 0.5, infinity, undefined));
  }
  Array standard_log_cdf(Parameters p, const Array& z) const override {
    return beta_tail(p[0], p[1], logit_of(p, z));
  }
  Array standard_log_sf(Parameters p, const Array& z) const override {
    return beta_tail(p[1], p[0], -logit_of(p, z));
  }
  Array standard_quantile(Parameters p, const Array& q) const override {
    return icdf_by_search(*this, std::vector<Array>{p[0], p[1], 0.0, 1.0}, q);
  }

 private:
  static Array logit_of(Parameters p, const Array& z) {
    return 2.0 * asinh(over(z, sqrt(p[0] + p[1])));
  }
  static Array beta_tail(const Array& a, const Array& b, const Array& logit) {
    const Array nearer = sigmoid(where(logit < 0.0, logit, -logit));
    // There the sigmoid underflows, and the first term of the series is exact.
    return where(logit < -600.0, a * logit - log(a) - betaln(a, b),
                 where(logit < 0.0, log_betainc(a, b, nearer), log_betaincc(b, a, nearer)));
  }
  static Array standard_mean(Parameters p) {
    return 0.5 * (p[0] - p[1]) * sqrt(p[0] + p[1]) *
           exp(-log_rising_factorial(p[0] - 0.5, 0.5) - log_rising_factorial(p[1] - 0.5, 0.5));
  }
};

struct ExponentiallyModifiedNormalFamily final : ContinuousFamily {
  ExponentiallyModifiedNormalFamily()
      : ContinuousFamily("ExponentiallyModifiedNormal",
                         {{"loc", real}, {"scale", positive}, {"rate", positive}}) {}
  Constraint support(Parameters) const override { return real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::vanishing_at_infinity(
        x, log(p[2]) + log_delayed(over(x - p[0], p[1]), p[1] * p[2]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    return p[0] + p[1] * rng::normal(keys[0], shape) -
           log(detail::open_uniform(keys[1], shape)) / p[2];
  }
  Array mean(Parameters p) const override { return p[0] + 1.0 / p[2]; }
  Array variance(Parameters p) const override { return square(p[1]) + 1.0 / square(p[2]); }
  Array log_below(Parameters p, const Array& x) const override {
    const Array z = over(x - p[0], p[1]);
    const Array k = p[1] * p[2];
    const Array log_share = where(z < 0.0, log(erfcx((k - z) / sqrt2) / erfcx(-z / sqrt2)),
                                  log_delayed(z, k) - log_ndtr(z));
    return log_ndtr(z) + log1mexp(log_share);
  }
  Array log_above(Parameters p, const Array& x) const override {
    const Array z = over(x - p[0], p[1]);
    return detail::sharper_tail(logaddexp(log_ndtr(-z), log_delayed(z, p[1] * p[2])),
                                log_below(p, x));
  }
  Array icdf(Parameters p, const Array& q) const override { return icdf_by_search(*this, p, q); }

 private:
  // The logarithm of the chance that the normal is below z, and the sum is not. k is the rate in
  // units of the scale. The first form does not cancel for a large k.
  static Array log_delayed(const Array& z, const Array& k) {
    return where(z < k, log(0.5 * erfcx((k - z) / sqrt2)) - 0.5 * square(z),
                 k * (0.5 * k - z) + log_ndtr(z - k));
  }
};

}  // namespace

SkewNormal::SkewNormal(const Operand& loc, const Operand& scale, const Operand& shape)
    : Distribution(family_of<SkewNormalFamily>(), {loc, scale, shape}) {}
SkewStudentT::SkewStudentT(const Operand& a, const Operand& b, const Operand& loc,
                           const Operand& scale)
    : Distribution(family_of<SkewStudentTFamily>(), {a, b, loc, scale}) {}
ExponentiallyModifiedNormal::ExponentiallyModifiedNormal(const Operand& loc, const Operand& scale,
                                                         const Operand& rate)
    : Distribution(family_of<ExponentiallyModifiedNormalFamily>(), {loc, scale, rate}) {}

}  // namespace tracery
