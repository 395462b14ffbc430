// Incomplete gamma and beta functions and their inverses. The last operand picks a tail.
#include <tracery/core/ops.h>

#include <cmath>
#include <numbers>

#include "numerics/scalar.h"
#include "ops/special.h"
#include "primitive.h"

namespace tracery {
namespace detail::inline core {
namespace {

using std::numbers::pi;

// From here on the terms of a log density cancel, and Stirling's series subtracts them by hand.
constexpr double large_shape = 1e3;

// lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), for a large shape.
Array stirling_remainder(const Array& x) { return (1.0 / 12 - 1.0 / 360 / square(x)) / x; }

// log(1 + excess), given a form of it that holds where the excess is not small.
Array log_ratio(const Array& excess, const Array& plain) {
  return where(abs(excess) < 0.5, log1p(excess), plain);
}

// log_ratio less the excess, by a series where the two would cancel.
Array log_ratio_deficit(const Array& excess, const Array& plain) {
  const Array series = square(excess) * (-0.5 + excess * (1.0 / 3 - 0.25 * excess));
  return where(abs(excess) < 1e-5, series, log_ratio(excess, plain) - excess);
}

// Whether the condition is known to hold nowhere, so that its case needs no code.
bool never(const Array& condition) {
  return condition.is_concrete() && !any(condition).item<bool>();
}

Array log_gamma_density(const Array& a, const Array& x) {
  Array density = xlogy(a - 1.0, x) - x - lgamma(a);
  if (const Array large = a >= large_shape; !never(large)) {
    const Array excess = (x - a) / a;
    density = where(large,
                    (a - 1.0) * log_ratio_deficit(excess, log(x) - log(a)) - excess -
                        0.5 * log(2 * pi * a) - stirling_remainder(a),
                    density);
  }
  return where(isinf(x), -x, density);
}

Array log_beta_density(const Array& a, const Array& b, const Array& x) {
  const Array density = xlogy(a - 1.0, x) + xlog1py(b - 1.0, -x) - betaln(a, b);
  if (never(a >= large_shape) || never(b >= large_shape)) return density;
  const Array n = a + b;
  const Array excess = x * b - (1.0 - x) * a;
  return where(minimum(a, b) >= large_shape,
               (a - 1.0) * log_ratio(excess / a, log(x) + log(n / a)) +
                   (b - 1.0) * log_ratio(-excess / b, log1p(-x) + log(n / b)) +
                   0.5 * log(n / a * (n / b) * (n / (2 * pi))) +
                   (stirling_remainder(n) - stirling_remainder(a) - stirling_remainder(b)),
               density);
}

// 1 for the lower tail, which grows with x, and -1 for the upper.
Array direction(const Array& upper) { return 1.0 - 2.0 * upper; }

// How x moves with a while its probability stays fixed. The smaller tail says it more precisely.
Array gamma_quantile_slope(const Array& a, const Array& x) {
  const Array upper = as_real(x > a);
  return -direction(upper) * guarded_multiply(apply_op(Op::log_gamma_tail_slope, {a, x, upper}),
                                              exp(apply_op(Op::log_gamma_tail, {a, x, upper}) -
                                                  log_gamma_density(a, x)));
}

// Beyond this, the logarithms of a density and of its tail cancel. The tail's slope is then
// g - g' / g, where g is the slope of the log density.
constexpr double far_log_tail = -1e5;

Array gamma_tail_partial(const Point& at) {
  const Array& a = at.x();
  const Array& x = at.y();
  const Array& upper = at.operands[2];
  if (at.wrt == 0) return apply_op(Op::log_gamma_tail_slope, {a, x, upper});
  if (at.wrt == 2) return {};
  const Array pull = a - 1.0 - x;
  const Array far =
      where(isinf(at.result), where(x == 0.0, HUGE_VAL, -1.0), (pull + (a - 1.0) / pull) / x);
  return where(at.result < far_log_tail, far,
               direction(upper) * exp(log_gamma_density(a, x) - at.result));
}

Array beta_tail_partial(const Point& at) {
  const Array& a = at.x();
  const Array& b = at.y();
  const Array& x = at.operands[2];
  const Array& upper = at.operands[3];
  if (at.wrt < 2) return apply_op(Op::log_beta_tail_slope, {a, b, x, upper + 2 * at.wrt});
  if (at.wrt == 3) return {};
  const Array y = 1.0 - x;
  const Array pull = (a - 1.0) * y - (b - 1.0) * x;
  const Array far = where(isinf(at.result), direction(upper) * HUGE_VAL,
                          (pull + ((a - 1.0) * y * y + (b - 1.0) * x * x) / pull) / (x * y));
  return where(at.result < far_log_tail, far,
               direction(upper) * exp(log_beta_density(a, b, x) - at.result));
}

Array beta_quantile_partial(const Point& at) {
  const Array log_density = log_beta_density(at.x(), at.y(), at.result);
  if (at.wrt == 2) return exp(-log_density);
  return -guarded_multiply(
      apply_real(Op::log_beta_tail_slope, {at.x(), at.y(), at.result, 2 * at.wrt}),
      exp(log(at.operands[2]) - log_density));
}

// A lower tail is zero at zero, where its logarithm has lost the slope. The start of its series,
// scale x^a (1 + next x), has it.
Array from_log_tail(const Array& log_tail, const Array& a, const Array& x, const Array& log_scale,
                    const Array& next) {
  if (log_tail.is_concrete() || never(x == 0.0)) return exp(log_tail);
  return where(x == 0.0 && !isnan(log_tail), pow(x, a) * exp(log_scale) * (1.0 + next * x),
               exp(log_tail));
}

Array from_log_beta_tail(const Array& log_tail, const Array& a, const Array& b, const Array& x) {
  return from_log_tail(log_tail, a, x, -log(a) - betaln(a, b), a * (1.0 - b) / (a + 1.0));
}

}  // namespace

const Primitive* incomplete_rules(Op op) {
  static const std::vector<Elementwise> family{
      {{.op = Op::log_gamma_tail,
        .real = each([](double a, double x, double upper) {
          return scalar::log_gamma_tail(a, x, upper != 0);
        }),
        .partial = gamma_tail_partial}},
      {{.op = Op::log_gamma_tail_slope,
        .real = each([](double a, double x, double upper) {
          return scalar::log_gamma_tail_slope(a, x, upper != 0);
        }),
        .partial =
            [](const Point& at) {
              return at.wrt < 2 ? by_differences(Op::log_gamma_tail_slope, at) : Array();
            }}},
      {{.op = Op::gamma_quantile,
        .real = each([](double a, double tail, double upper) {
          return scalar::gamma_quantile(a, tail, upper != 0);
        }),
        .partial =
            [](const Point& at) {
              if (at.wrt == 0) return gamma_quantile_slope(at.x(), at.result);
              return at.wrt == 1
                         ? direction(at.operands[2]) * exp(-log_gamma_density(at.x(), at.result))
                         : Array();
            }}},
      {{.op = Op::gamma_draw,
        .real = each([](double /*a*/, double draw) { return draw; }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? gamma_quantile_slope(at.x(), at.result) : Array();
            }}},
      {{.op = Op::log_beta_tail,
        .real = each([](double a, double b, double x, double upper) {
          return scalar::log_beta_tail(a, b, x, upper != 0);
        }),
        .partial = beta_tail_partial}},
      {{.op = Op::log_beta_tail_slope,
        .real = each([](double a, double b, double x, double mode) {
          return scalar::log_beta_tail_slope(a, b, x, mode == 1 || mode == 3, mode >= 2);
        }),
        .partial =
            [](const Point& at) {
              return at.wrt < 3 ? by_differences(Op::log_beta_tail_slope, at) : Array();
            }}},
      {{.op = Op::beta_quantile,
        .real = each([](double a, double b, double p) { return scalar::beta_quantile(a, b, p); }),
        .partial = beta_quantile_partial}},
  };
  return find_rules(family, op);
}

Array reparameterized_gamma(const Array& concentration, const Array& draw) {
  return apply_real(Op::gamma_draw, {concentration, stop_gradient(draw)});
}

}  // namespace detail::inline core

using detail::apply_real;
using detail::Op;

Array log_gammainc(const Operand& a, const Operand& x) {
  return apply_real(Op::log_gamma_tail, {a, x, 0});
}
Array log_gammaincc(const Operand& a, const Operand& x) {
  return apply_real(Op::log_gamma_tail, {a, x, 1});
}
Array gammainc(const Operand& a, const Operand& x) {
  return detail::from_log_tail(log_gammainc(a, x), a, x, -lgamma(a + 1.0), -(a / (a + 1.0)));
}
Array gammaincc(const Operand& a, const Operand& x) { return exp(log_gammaincc(a, x)); }
Array gammaincinv(const Operand& a, const Operand& p) {
  return apply_real(Op::gamma_quantile, {a, p, 0});
}
Array gammainccinv(const Operand& a, const Operand& q) {
  return apply_real(Op::gamma_quantile, {a, q, 1});
}

Array log_betainc(const Operand& a, const Operand& b, const Operand& x) {
  return apply_real(Op::log_beta_tail, {a, b, x, 0});
}
Array log_betaincc(const Operand& a, const Operand& b, const Operand& x) {
  return apply_real(Op::log_beta_tail, {a, b, x, 1});
}
Array betainc(const Operand& a, const Operand& b, const Operand& x) {
  return detail::from_log_beta_tail(log_betainc(a, b, x), a, b, x);
}
Array betaincc(const Operand& a, const Operand& b, const Operand& x) {
  return detail::from_log_beta_tail(log_betaincc(a, b, x), b, a, 1.0 - x);
}
Array betaincinv(const Operand& a, const Operand& b, const Operand& p) {
  return apply_real(Op::beta_quantile, {a, b, p});
}

}  // namespace tracery
