// Error, gamma and Bessel functions.
#include "ops/special.h"

#include <tracery/core/ops.h>

#include <cmath>
#include <numbers>

#include "numerics/scalar.h"
#include "primitive.h"
#include "support/random_bits.h"

namespace tracery {
namespace detail::inline core {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

Array erf_slope(const Array& x) { return 2 * inv_sqrtpi * exp(-square(x)); }
// The normal density over the distribution function.
Array log_ndtr_slope(const Array& x) { return sqrt2 * inv_sqrtpi / erfcx(x * (-1 / sqrt2)); }
Array trigamma(const Array& x) { return polygamma(1, x); }

// For large x the plain formula cancels, and an asymptotic series takes over.
Array erfcx_slope(const Array& x, const Array& value) {
  const Array step = 0.5 / square(x);
  Array series = 1.0;
  for (int k = 8; k > 0; --k) series = 1.0 - (2 * k + 1) * step * series;
  return 2.0 * where(x < 25.0, x * value - inv_sqrtpi, -inv_sqrtpi * step * series);
}

// Likewise, by Hankel's expansion.
Array log_ive_slope(const Array& order, const Array& x, const Array& value) {
  const Array log_ratio = where(x == 0.0, -HUGE_VAL, log_ive(order + 1.0, x) - value);
  const Array c = 0.5 * square(order) - 0.125;
  const Array series = (-0.5 + c * (1.0 + (1.0 - 0.5 * (c - 3.0) / x) / x) / x) / x;
  return where(x > 1e3 * (1.0 + order), series,
               expm1(log_ratio) + guarded_multiply(order, 1.0 / x));
}

const std::vector<Elementwise>& special_family() {
  static const std::vector<Elementwise> rules{
      {{.op = Op::erf,
        .real = each([](double x) { return std::erf(x); }),
        .partial = [](const Point& at) { return erf_slope(at.x()); }}},
      {{.op = Op::erfc,
        .real = each([](double x) { return std::erfc(x); }),
        .partial = [](const Point& at) { return -erf_slope(at.x()); }}},
      {{.op = Op::erfcx,
        .real = each([](double x) { return scalar::erfcx(x); }),
        .partial = [](const Point& at) { return erfcx_slope(at.x(), at.result); }}},
      {{.op = Op::erfinv,
        .real = each([](double x) { return scalar::erfinv(x); }),
        .partial = [](const Point& at) { return 1.0 / erf_slope(at.result); }}},
      {{.op = Op::log_ndtr,
        .real = each([](double x) { return scalar::log_ndtr(x); }),
        .partial = [](const Point& at) { return log_ndtr_slope(at.x()); }}},
      {{.op = Op::ndtri,
        .real = each([](double p) { return scalar::ndtri(p); }),
        .partial =
            [](const Point& at) { return sqrt2 / inv_sqrtpi * exp(0.5 * square(at.result)); }}},
      {{.op = Op::ndtri_exp,
        .real = each([](double log_p) { return scalar::ndtri_exp(log_p); }),
        .partial = [](const Point& at) { return 1.0 / log_ndtr_slope(at.result); }}},
      {{.op = Op::bits_to_normal,
        .integer = each([](std::uint64_t bits) {
          return sqrt2 * scalar::erfinv(2 * uniform_from_bits(bits) + (-1 + 0x1p-53));
        }),
        .result = DType::f64}},
      {{.op = Op::lgamma,
        .real = each([](double x) { return scalar::lgamma(x); }),
        .partial = [](const Point& at) { return digamma(at.x()); }}},
      {{.op = Op::polygamma,
        .real = each(
            [](double order, double x) { return scalar::polygamma(static_cast<int>(order), x); }),
        .partial =
            [](const Point& at) {
              return at.wrt == 1 ? apply_op(Op::polygamma, {at.x() + 1.0, at.y()}) : Array();
            }}},
      {{.op = Op::log_rising_factorial,
        .real = each([](double x, double n) { return scalar::log_rising_factorial(x, n); }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? apply_op(Op::digamma_difference, {at.x(), at.y()})
                                 : digamma(at.x() + at.y());
            }}},
      {{.op = Op::digamma_difference,
        .real = each([](double x, double n) { return scalar::digamma_difference(x, n); }),
        .partial =
            [](const Point& at) {
              return trigamma(at.x() + at.y()) - (at.wrt == 0 ? trigamma(at.x()) : Array(0.0));
            }}},
      {{.op = Op::log_ive,
        .real = each([](double order, double x) { return scalar::log_ive(order, x); }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? by_differences(Op::log_ive, at)
                                 : log_ive_slope(at.x(), at.y(), at.result);
            }}},
  };
  return rules;
}

}  // namespace

const Primitive* special_rules(Op op) { return find_rules(special_family(), op); }

Array by_differences(Op op, const Point& at) {
  const Array& x = at.operands[at.wrt];
  const Array step = 1e-5 * stop_gradient(where(x == 0.0, 1.0, minimum(abs(x), sqrt(abs(x)))));
  const auto moved = [&](const Array& by) {
    Leaves operands(at.operands.begin(), at.operands.end());
    operands[at.wrt] = x + by;
    return apply_op({op, operands, {}});
  };
  return (moved(step) - moved(-step)) / (2.0 * step);
}

}  // namespace detail::inline core

using detail::apply_real;
using detail::Op;

Array erf(const Operand& x) { return apply_real(Op::erf, {x}); }
Array erfc(const Operand& x) { return apply_real(Op::erfc, {x}); }
Array erfcx(const Operand& x) { return apply_real(Op::erfcx, {x}); }
Array erfinv(const Operand& x) { return apply_real(Op::erfinv, {x}); }
Array ndtr(const Operand& x) { return 0.5 * erfc(x * (-1 / std::numbers::sqrt2)); }
Array log_ndtr(const Operand& x) { return apply_real(Op::log_ndtr, {x}); }
Array ndtri(const Operand& p) { return apply_real(Op::ndtri, {p}); }
Array ndtri_exp(const Operand& log_p) { return apply_real(Op::ndtri_exp, {log_p}); }

Array lgamma(const Operand& x) { return apply_real(Op::lgamma, {x}); }
Array digamma(const Operand& x) { return polygamma(0, x); }

Array polygamma(int order, const Operand& x) {
  if (order < 0) detail::fail("polygamma: the order is ", order, ", but must not be negative");
  return apply_real(Op::polygamma, {order, x});
}

Array log_rising_factorial(const Operand& x, const Operand& n) {
  return apply_real(Op::log_rising_factorial, {x, n});
}

Array betaln(const Operand& a, const Operand& b) {
  const Array ordered = a < b;
  const Array smaller = where(ordered, a, b);
  return lgamma(smaller) - log_rising_factorial(where(ordered, b, a), smaller);
}

Array log_ive(const Operand& order, const Operand& x) {
  return apply_real(Op::log_ive, {order, x});
}

Array iv(const Operand& order, const Operand& x) {
  // By way of the logarithm, the slope would cancel near zero and be lost at it.
  const Array quarter = 0.25 * x * x;
  const Array series = pow(0.5 * x, order) * exp(-lgamma(order + 1.0)) *
                       (1.0 + quarter / (order + 1.0) * (1.0 + 0.5 * quarter / (order + 2.0)));
  const Array scaled = log_ive(order, x);
  return where(x < 1e-3 && !isnan(scaled), series,
               exp(where(isinf(x) && isinf(scaled), 0.0, scaled) + x));
}

Array i0e(const Operand& x) { return exp(log_ive(0.0, abs(x))); }
Array i1e(const Operand& x) {
  return where(abs(x) < 1e-8, 0.5 * x * exp(-abs(x)), sign(x) * exp(log_ive(1.0, abs(x))));
}
// These two are smooth at zero, where abs has no slope.
Array i0(const Operand& x) { return iv(0.0, where(x < 0.0, -1.0, 1.0) * x); }
Array i1(const Operand& x) {
  const Array side = where(x < 0.0, -1.0, 1.0);
  return side * iv(1.0, side * x);
}

}  // namespace tracery
