// Student's t distribution, and the Cauchy, which is its case of one degree of freedom.
#include <cmath>
#include <numbers>

#include "draws.h"
#include "families/continuous_family.h"
#include "families/large_shapes.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::ContinuousFamily;
using detail::over;
using std::numbers::ln2;
using std::numbers::pi;

// log(1 + z^2) with one logarithm, also where the square overflows.
Array log1p_square(const Array& z) {
  const Array huge = abs(z) > 1e100;
  return where(huge, 2.0, 1.0) * log1p(where(huge, abs(z), square(z)));
}

Array cauchy_log_prob(const Array& deviation, const Array& scale) {
  return -log1p_square(over(deviation, scale)) - (log(scale) + std::log(pi));
}

Array cauchy_log_cdf(const Array& z) {
  const Array tail = atan(1.0 / abs(z)) / pi;
  return where(z < -1.0, log(tail), where(z > 1.0, log1p(-tail), log(0.5 + atan(z) / pi)));
}

// tan(pi q / 2), which is precise at both ends.
Array half_cauchy_quantile(const Array& q) {
  return where(q < 0.5, tan(pi / 2 * q), 1.0 / tan(pi / 2 * (1.0 - q)));
}

struct CauchyFamily final : detail::LocationScaleFamily {
  CauchyFamily() : LocationScaleFamily("Cauchy", {{"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    return cauchy_log_prob(x - p[0], p[1]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + p[1] * tan(pi * (rng::uniform(key, shape) - 0.5));
  }
  Array mean(Parameters) const override { return undefined; }
  Array variance(Parameters) const override { return undefined; }
  Array standard_log_cdf(Parameters, const Array& z) const override { return cauchy_log_cdf(z); }
  Array standard_quantile(Parameters, const Array& q) const override {
    const Array outer = sign(q - 0.5) / tan(pi * minimum(q, 1.0 - q));
    return where(abs(q - 0.5) < 0.25, tan(pi * (q - 0.5)), outer);
  }
};

struct HalfCauchyFamily final : ContinuousFamily {
  HalfCauchyFamily() : ContinuousFamily("HalfCauchy", {{"scale", positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return cauchy_log_prob(x, p[0]) + ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] * tan(pi / 2 * rng::uniform(key, shape));
  }
  Array mean(Parameters) const override { return infinity; }
  Array variance(Parameters) const override { return infinity; }
  Array log_below(Parameters p, const Array& x) const override {
    return where(x < p[0], log(2 / pi * atan(x / p[0])), log1p(-2 / pi * atan(p[0] / x)));
  }
  Array log_above(Parameters p, const Array& x) const override {
    return where(x < p[0], log1p(-2 / pi * atan(x / p[0])), log(2 / pi * atan(p[0] / x)));
  }
  Array icdf(Parameters p, const Array& q) const override { return p[0] * half_cauchy_quantile(q); }
};

// The logarithm of the standard density at zero.
Array t_log_peak(const Array& df) {
  return log_rising_factorial(0.5 * df, 0.5) - 0.5 * log(pi * df);
}

Array t_log_prob(const Array& df, const Array& deviation, const Array& scale) {
  return -0.5 * (df + 1.0) * log1p_square(over(deviation, scale * sqrt(df))) +
         (t_log_peak(df) - log(scale));
}

// Both tails together are the incomplete beta function I(x; df / 2, 1 / 2) at x = df / (df + z^2).
// For log(x) below this, it is x^(df / 2) / exp(t_log_tail_divisor(df)) to full precision.
constexpr double far_tail = -50;
Array t_log_tail_divisor(const Array& df) { return log(0.5 * df) + betaln(0.5 * df, 0.5); }

Array t_log_cdf(const Array& df, const Array& z) {
  const Array log_x = -log1p_square(over(z, sqrt(df)));
  // With so many degrees, x rounds towards 1, and a normal tail is exact to full precision.
  const Array nearly_normal = df > 1e7;
  const Array half = detail::where_needed(nearly_normal, 1.0, 0.5 * df);
  const Array inner = log_x > -ln2;  // here 1 - x is the precise argument
  const Array both_tails = where(inner, log_betaincc(0.5, half, where(inner, -expm1(log_x), 1.0)),
                                 where(log_x < far_tail, half * log_x - t_log_tail_divisor(df),
                                       log_betainc(half, 0.5, where(inner, 0.0, exp(log_x)))));
  const Array tail =
      detail::where_needed(nearly_normal, log_ndtr(-sqrt((0.5 - df) * log_x)), both_tails - ln2);
  // Through z^2 the slope at zero would be lost.
  return where(abs(z) < 1e-8, log(0.5 + z * exp(t_log_peak(df))),
               where(z < 0.0, tail, log1p(-exp(tail))));
}

// For q of at most a half. The inverse beta function loses digits as x nears 1, so Newton's method
// polishes the result; its last step also gives the derivatives.
Array t_lower_quantile(const Array& df, const Array& q) {
  const Array nearly_normal = df > 1e6;
  const Array far = (log(2.0 * q) + t_log_tail_divisor(df)) / (0.5 * df);
  const Array x = betaincinv(where(nearly_normal, 1.0, 0.5 * df), 0.5, 2.0 * q);
  Array z = where(nearly_normal, ndtri(q),
                  -sqrt(df) * where(far < far_tail, exp(-0.5 * far), sqrt((1.0 - x) / x)));
  for (int step = 0; step < 2; ++step) {
    z = stop_gradient(z);
    const Array log_cdf = t_log_cdf(df, z);
    const Array run = stop_gradient(exp(log_cdf - t_log_prob(df, z, 1.0)));
    z = where(isfinite(z), z - (log_cdf - log(q)) * run, z);
  }
  return z;
}

struct StudentTFamily final : detail::LocationScaleFamily {
  StudentTFamily()
      : LocationScaleFamily("StudentT", {{"df", positive}, {"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    return t_log_prob(df(p), x - p[1], p[2]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    const Array log_precision =
        detail::log_gamma_draw(keys[0], 0.5 * df(p), shape) - log(0.5 * df(p));
    return p[1] + p[2] * rng::normal(keys[1], shape) * exp(-0.5 * log_precision);
  }
  Array mean(Parameters p) const override { return where(p[0] > 1.0, p[1], undefined); }
  Array variance(Parameters p) const override {
    return where(p[0] > 2.0, square(p[2]) * (df(p) / (df(p) - 2.0)),
                 where(p[0] > 1.0, infinity, undefined));
  }
  Array standard_log_cdf(Parameters p, const Array& z) const override {
    return t_log_cdf(df(p), z);
  }
  Array standard_quantile(Parameters p, const Array& q) const override {
    const Array z = t_lower_quantile(df(p), where(q < 0.5, q, 1.0 - q));
    return where(q < 0.5, z, -z);
  }

 private:
  static Array df(Parameters p) { return detail::short_of_infinity(p[0]); }
};

struct HalfStudentTFamily final : ContinuousFamily {
  HalfStudentTFamily()
      : ContinuousFamily("HalfStudentT", {{"df", positive}, {"scale", positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return t_log_prob(df(p), x, p[1]) + ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return abs(StudentT(p[0], 0.0, p[1]).expand(shape).sample(key));
  }
  Array mean(Parameters p) const override {
    return where(p[0] > 1.0, 2.0 * p[1] * df(p) / (df(p) - 1.0) * exp(t_log_peak(df(p))), infinity);
  }
  Array variance(Parameters p) const override {
    return where(p[0] > 2.0, square(p[1]) * df(p) / (df(p) - 2.0) - square(mean(p)), infinity);
  }
  // Near zero, one less the upper tail would cancel, and the density's series is exact.
  Array log_below(Parameters p, const Array& x) const override {
    const Array z = over(x, p[1]);
    const Array bend = square(z) * (1.0 + 1.0 / df(p));
    const Array series = log(z) + ln2 + t_log_peak(df(p)) +
                         log1p(bend * (square(z) * (1.0 + 3.0 / df(p)) / 40.0 - 1.0 / 6));
    return where(bend < 1e-5, series, log1mexp(t_log_cdf(df(p), -z) + ln2));
  }
  Array log_above(Parameters p, const Array& x) const override {
    return detail::sharper_tail(t_log_cdf(df(p), -over(x, p[1])) + ln2, log_below(p, x));
  }
  Array icdf(Parameters p, const Array& q) const override {
    return detail::icdf_by_search(*this, p, q);
  }

 private:
  static Array df(Parameters p) { return detail::short_of_infinity(p[0]); }
};

}  // namespace

HalfStudentT::HalfStudentT(const Operand& df, const Operand& scale)
    : Distribution(family_of<HalfStudentTFamily>(), {df, scale}) {}
Cauchy::Cauchy(const Operand& loc, const Operand& scale)
    : Distribution(family_of<CauchyFamily>(), {loc, scale}) {}
HalfCauchy::HalfCauchy(const Operand& scale)
    : Distribution(family_of<HalfCauchyFamily>(), {scale}) {}
StudentT::StudentT(const Operand& df, const Operand& loc, const Operand& scale)
    : Distribution(family_of<StudentTFamily>(), {df, loc, scale}) {}

}  // namespace tracery
