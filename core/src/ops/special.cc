// Special functions. Outside their domains they give NaN, as the elementary ones do.
#include <tracery/core/ops.h>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <numbers>

#include "core/src/ops/elementwise.h"

namespace tracery {
namespace detail {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>;

double scalar_polygamma(double order, double x) {
  if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0.0) : std::nan("");
  if (order == 0) return boost::math::digamma(x, Quiet());
  if (order == 1) return boost::math::trigamma(x, Quiet());
  return boost::math::polygamma(static_cast<int>(order), x, Quiet());
}

double scalar_erfinv(double x) {
  if (std::abs(x) < 1) return boost::math::erf_inv(x, Quiet());
  return std::abs(x) == 1 ? x * INFINITY : std::nan("");
}

const std::vector<Elementwise>& family() {
  using std::numbers::inv_sqrtpi;
  static const std::vector<Elementwise> rules{
      {{.op = Op::erf,
        .real = each([](double x) { return std::erf(x); }),
        .partial = [](const Point& at) { return 2 * inv_sqrtpi * exp(-square(at.x())); }}},
      {{.op = Op::erfinv,
        .real = each([](double x) { return scalar_erfinv(x); }),
        .partial = [](const Point& at) { return 0.5 / inv_sqrtpi * exp(square(at.result)); }}},
      {{.op = Op::bits_to_normal,
        .integer = each([](std::uint64_t bits) {
          const double uniform = static_cast<double>(bits >> 12U) * 0x1p-52;
          return std::numbers::sqrt2 * scalar_erfinv(2 * uniform + (-1 + 0x1p-53));
        }),
        .result = DType::f64}},
      {{.op = Op::lgamma,
        .real = each([](double x) {
          int sign = 0;  // std::lgamma writes it to a global
          return lgamma_r(x, &sign);
        }),
        .partial = [](const Point& at) { return digamma(at.x()); }}},
      {{.op = Op::polygamma,
        .real = each([](double order, double x) { return scalar_polygamma(order, x); }),
        .partial =
            [](const Point& at) {
              return at.wrt == 1 ? apply_op(Op::polygamma, {at.x() + 1.0, at.y()}) : Array();
            }}},
  };
  return rules;
}

}  // namespace

const Primitive* special_rules(Op op) { return find_rules(family(), op); }

}  // namespace detail

using detail::apply_op;
using detail::as_real;
using detail::Op;

Array erf(const Operand& x) { return apply_op(Op::erf, {as_real(x)}); }
Array erfinv(const Operand& x) { return apply_op(Op::erfinv, {as_real(x)}); }
Array lgamma(const Operand& x) { return apply_op(Op::lgamma, {as_real(x)}); }
Array digamma(const Operand& x) { return polygamma(0, x); }

Array polygamma(int order, const Operand& x) {
  if (order < 0) detail::fail("polygamma: the order is ", order, ", but must not be negative");
  return apply_op(Op::polygamma, {static_cast<double>(order), as_real(x)});
}

}  // namespace tracery
