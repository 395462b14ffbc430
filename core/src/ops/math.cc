// Powers, exponentials, logarithms and trigonometry.
#include <tracery/core/ops.h>

#include <cmath>

#include "core/staging.h"
#include "ops/elementwise.h"

namespace tracery {
namespace detail::inline core {
namespace {

Array simplify_pow(Arrays in) {
  if (is_literal(in[1], 0)) return 1.0;
  if (is_literal(in[1], 1)) return in[0];
  if (is_literal(in[1], -1)) return 1.0 / in[0];
  return is_literal(in[1], 2) ? square(in[0]) : Array();
}

// Exact where the round trip would overflow, and the usual fate of a positive latent.
Array simplify_log(Arrays in) {
  const auto exponent = operands_of(in[0], Op::exp);
  return exponent ? (*exponent)[0] : Array();
}

const std::vector<Elementwise>& math_family() {
  static const std::vector<Elementwise> rules{
      {{.op = Op::sqrt,
        .real = each([](double x) { return std::sqrt(x); }),
        .partial = [](const Point& at) { return 0.5 * (1.0 / at.result); }}},
      {{.op = Op::pow,
        .real = each([](double x, double y) { return std::pow(x, y); }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? guarded_multiply(at.y(), pow(at.x(), at.y() - 1.0))
                                 : xlogy(at.result, at.x());
            },
        .simplify = simplify_pow}},
      {{.op = Op::exp,
        .real = each([](double x) { return std::exp(x); }),
        .partial = [](const Point& at) { return at.result; }}},
      {{.op = Op::expm1,
        .real = each([](double x) { return std::expm1(x); }),
        .partial = [](const Point& at) { return exp(at.x()); }}},
      {{.op = Op::log,
        .real = each([](double x) { return std::log(x); }),
        .partial = [](const Point& at) { return 1.0 / at.x(); },
        .simplify = simplify_log}},
      {{.op = Op::log1p,
        .real = each([](double x) { return std::log1p(x); }),
        .partial = [](const Point& at) { return 1.0 / (1.0 + at.x()); }}},
      {{.op = Op::sin,
        .real = each([](double x) { return std::sin(x); }),
        .partial = [](const Point& at) { return cos(at.x()); }}},
      {{.op = Op::cos,
        .real = each([](double x) { return std::cos(x); }),
        .partial = [](const Point& at) { return -sin(at.x()); }}},
      {{.op = Op::tan,
        .real = each([](double x) { return std::tan(x); }),
        .partial = [](const Point& at) { return 1.0 + square(at.result); }}},
      {{.op = Op::atan,
        .real = each([](double x) { return std::atan(x); }),
        .partial = [](const Point& at) { return 1.0 / (1.0 + square(at.x())); }}},
      // 1 - tanh^2 would cancel in the tails.
      {{.op = Op::tanh,
        .real = each([](double x) { return std::tanh(x); }),
        .partial =
            [](const Point& at) {
              return 4.0 * sigmoid(2.0 * at.x()) * sigmoid(-(2.0 * at.x()));
            }}},
      {{.op = Op::sigmoid,
        .real = each([](double x) {
          const double small = std::exp(-std::abs(x));
          return (x >= 0 ? 1 : small) / (1 + small);
        }),
        .partial = [](const Point& at) { return at.result * sigmoid(-at.x()); }}},
      {{.op = Op::softplus,
        .real = each([](double x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }),
        .partial = [](const Point& at) { return sigmoid(at.x()); }}},
  };
  return rules;
}

}  // namespace

const Primitive* math_rules(Op op) { return find_rules(math_family(), op); }

}  // namespace detail::inline core

using detail::apply_real;
using detail::Op;

Array sqrt(const Operand& x) { return apply_real(Op::sqrt, {x}); }
Array pow(const Operand& x, const Operand& y) {
  return detail::apply_promoted(Op::pow, x, y, DType::f64);
}
Array exp(const Operand& x) { return apply_real(Op::exp, {x}); }
Array expm1(const Operand& x) { return apply_real(Op::expm1, {x}); }
Array log(const Operand& x) { return apply_real(Op::log, {x}); }
Array log1p(const Operand& x) { return apply_real(Op::log1p, {x}); }
Array sin(const Operand& x) { return apply_real(Op::sin, {x}); }
Array cos(const Operand& x) { return apply_real(Op::cos, {x}); }
Array tan(const Operand& x) { return apply_real(Op::tan, {x}); }
Array atan(const Operand& x) { return apply_real(Op::atan, {x}); }
Array tanh(const Operand& x) { return apply_real(Op::tanh, {x}); }
Array sigmoid(const Operand& x) { return apply_real(Op::sigmoid, {x}); }
Array softplus(const Operand& x) { return apply_real(Op::softplus, {x}); }
Array log_sigmoid(const Operand& x) { return -softplus(-x); }
Array logit(const Operand& x) {
  // Near one half, the two logarithms would cancel.
  return where(abs(x - 0.5) < 0.25, 2.0 * atanh(2.0 * x - 1.0), log(x) - log1p(-x));
}
Array xlogy(const Operand& x, const Operand& y) { return guarded_multiply(x, log(y)); }
Array xlog1py(const Operand& x, const Operand& y) { return guarded_multiply(x, log1p(y)); }

Array logaddexp(const Operand& x, const Operand& y) {
  const Array first_is_larger = x > y;
  const Array larger = where(first_is_larger, x, y);
  const Array smaller = where(first_is_larger, y, x);
  // A term of minus infinity is not selected, and equal infinities have no difference.
  return larger + softplus(where(isinf(smaller), -HUGE_VAL, smaller - larger));
}

}  // namespace tracery
