// Sums, products, rounding and conversions. Integers wrap around.
#include <tracery/core/ops.h>

#include <cmath>
#include <limits>

#include "core/staging.h"
#include "ops/elementwise.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

using Int = std::int64_t;
using Bits = std::uint64_t;

Int floored_remainder(Int x, Int y) {
  if (y == 0 || y == -1) return 0;
  const Int rest = x % y;
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

Int floored_quotient(Int x, Int y) {
  if (y == 0) return 0;
  if (y == -1) return static_cast<Int>(-static_cast<Bits>(x));
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

double floored_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

double floored_quotient(double x, double y) {
  if (y == 0) return x / y;
  const double rest = std::fmod(x, y);
  return std::round((x - rest) / y) - (rest != 0 && (rest < 0) != (y < 0) ? 1 : 0);
}

Int saturated(double x) {
  if (std::isnan(x)) return 0;
  if (x >= 0x1p63) return std::numeric_limits<Int>::max();
  return x < -0x1p63 ? std::numeric_limits<Int>::min() : static_cast<Int>(x);
}

Array negated(const Array& x) {
  const auto source = operands_of(x, Op::negative);
  return source ? (*source)[0] : Array();
}

Array simplify_add(Arrays in) {
  for (const int k : {0, 1}) {
    if (is_literal(in[k], 0)) return in[1 - k];
    if (const Array term = negated(in[k]); term.has_value()) return in[1 - k] - term;
  }
  return {};
}

Array simplify_multiply(Arrays in) {
  for (const int k : {0, 1}) {
    if (is_literal(in[k], 1)) return in[1 - k];
    if (is_literal(in[k], -1)) return -in[1 - k];
  }
  return {};
}

Array simplify_guarded_multiply(Arrays in) {
  if (is_literal(in[0], 0)) return 0.0;
  const auto factor = literal_value(in[1]);
  return literal_value(in[0]) || (factor && std::isfinite(*factor)) ? in[0] * in[1] : Array();
}

// The share of a maximum's derivative that goes to `mine`; a tie splits it.
Array share(const Array& mine, const Array& other) {
  return where(mine == other, 0.5, as_real(mine > other));
}

class GuardedMultiply final : public Elementwise {
 public:
  GuardedMultiply()
      : Elementwise({.op = Op::guarded_multiply,
                     .real = each([](double x, double y) { return x == 0 ? 0.0 : x * y; }),
                     .simplify = simplify_guarded_multiply}) {}

  Array jvp(const Call& call, const Array& /*result*/, Arrays tangents) const override {
    return add_tangents(tangents[0].has_value() ? guarded_multiply(tangents[0], call[1]) : Array(),
                        tangents[1].has_value() ? guarded_multiply(call[0], tangents[1]) : Array());
  }
  void vjp(const Call& call, const Array& /*result*/, const Cotangent& cotangent,
           Adjoints& operands) const override {
    const auto& [value, guard, steep] = cotangent;
    if (operands.wants(0)) {
      operands.add(0, cotangent.with(Cotangent{value, Guard::always, steep}.times(call[1]).value));
    }
    if (operands.wants(1)) {
      const Array product = Cotangent{value, without_last_step(guard), true}.times(call[0]).value;
      operands.add(1, {product, Guard::always});
    }
  }
};

constexpr RowKernel copy = each([](Int x) { return x; });

const std::vector<Elementwise>& arithmetic_family() {
  static const std::vector<Elementwise> rules{
      {{.op = Op::add,
        .real = each([](double x, double y) { return x + y; }),
        .integer = each([](Bits x, Bits y) { return x + y; }),
        .partial = [](const Point&) { return Array(1.0); },
        .simplify = simplify_add}},
      {{.op = Op::subtract,
        .real = each([](double x, double y) { return x - y; }),
        .integer = each([](Bits x, Bits y) { return x - y; }),
        .partial = [](const Point& at) { return Array(at.wrt == 0 ? 1.0 : -1.0); },
        .simplify = [](Arrays in) { return is_literal(in[1], 0) ? in[0] : Array(); }}},
      {{.op = Op::multiply,
        .real = each([](double x, double y) { return x * y; }),
        .integer = each([](Bits x, Bits y) { return x * y; }),
        .partial = [](const Point& at) { return at.operands[1 - at.wrt]; },
        .simplify = simplify_multiply}},
      {{.op = Op::divide,
        .real = each([](double x, double y) { return x / y; }),
        .partial =
            [](const Point& at) {
              return at.wrt == 0 ? 1.0 / at.y() : at.result * -(1.0 / at.y());
            },
        .simplify = [](Arrays in) { return is_literal(in[1], 1) ? in[0] : Array(); }}},
      {{.op = Op::floor_divide,
        .real = each([](double x, double y) { return floored_quotient(x, y); }),
        .integer = each([](Int x, Int y) { return floored_quotient(x, y); })}},
      {{.op = Op::remainder,
        .real = each([](double x, double y) { return floored_remainder(x, y); }),
        .integer = each([](Int x, Int y) { return floored_remainder(x, y); }),
        .partial =
            [](const Point& at) { return at.wrt == 0 ? 1.0 : -floor_divide(at.x(), at.y()); }}},
      {{.op = Op::negative,
        .real = each([](double x) { return -x; }),
        .integer = each([](Bits x) { return -x; }),
        .partial = [](const Point&) { return Array(-1.0); },
        .simplify = [](Arrays in) { return negated(in[0]); }}},
      {{.op = Op::abs,
        .real = each([](double x) { return std::abs(x); }),
        .integer = each([](Int x) { return x < 0 ? -static_cast<Bits>(x) : static_cast<Bits>(x); }),
        .partial = [](const Point& at) { return sign(at.x()); },
        .simplify =
            [](Arrays in) {
              const Array source = negated(in[0]);
              return source.has_value() ? abs(source) : source;
            }}},
      {{.op = Op::maximum,
        .real = each([](double x, double y) { return x > y || std::isnan(x) ? x : y; }),
        .integer = each([](Int x, Int y) { return std::max(x, y); }),
        .partial =
            [](const Point& at) { return share(at.operands[at.wrt], at.operands[1 - at.wrt]); },
        .selects = true}},
      {{.op = Op::minimum,
        .real = each([](double x, double y) { return x < y || std::isnan(x) ? x : y; }),
        .integer = each([](Int x, Int y) { return std::min(x, y); }),
        .partial =
            [](const Point& at) { return share(at.operands[1 - at.wrt], at.operands[at.wrt]); },
        .selects = true}},
      {{.op = Op::floor, .real = each([](double x) { return std::floor(x); })}},
      {{.op = Op::rint, .real = each([](double x) { return std::nearbyint(x); })}},
      {{.op = Op::convert,
        .real = each([](double x) { return saturated(x); }),
        .integer = each([](Int x) { return static_cast<double>(x); })}},
      {{.op = Op::relabel, .integer = copy}},
      {{.op = Op::stop_gradient, .real = copy}},
  };
  return rules;
}

Array as_number(const Array& x) { return astype(x, std::max(x.dtype(), DType::i64)); }

}  // namespace

const Primitive* arithmetic_rules(Op op) {
  static const GuardedMultiply guarded;
  return op == Op::guarded_multiply ? &guarded : find_rules(arithmetic_family(), op);
}

}  // namespace detail::inline core

using detail::apply_op;
using detail::apply_promoted;
using detail::Op;

Array operator+(const Operand& x, const Operand& y) { return apply_promoted(Op::add, x, y); }
Array operator-(const Operand& x, const Operand& y) { return apply_promoted(Op::subtract, x, y); }
Array operator*(const Operand& x, const Operand& y) { return apply_promoted(Op::multiply, x, y); }
Array operator/(const Operand& x, const Operand& y) {
  return apply_promoted(Op::divide, x, y, DType::f64);
}
Array operator%(const Operand& x, const Operand& y) { return apply_promoted(Op::remainder, x, y); }
Array operator-(const Operand& x) { return apply_op(Op::negative, {detail::as_number(x)}); }

Array& Array::operator+=(const Operand& other) & { return *this = *this + other; }
Array& Array::operator-=(const Operand& other) & { return *this = *this - other; }
Array& Array::operator*=(const Operand& other) & { return *this = *this * other; }
Array& Array::operator/=(const Operand& other) & { return *this = *this / other; }

Array floor_divide(const Operand& x, const Operand& y) {
  return apply_promoted(Op::floor_divide, x, y);
}
Array guarded_multiply(const Operand& x, const Operand& y) {
  return apply_promoted(Op::guarded_multiply, x, y, DType::f64);
}
Array square(const Operand& x) { return x * x; }
Array abs(const Operand& x) { return apply_op(Op::abs, {detail::as_number(x)}); }
Array sign(const Operand& x) { return where(x > 0, 1, where(x < 0, -1, stop_gradient(x))); }
Array maximum(const Operand& x, const Operand& y) { return apply_promoted(Op::maximum, x, y); }
Array minimum(const Operand& x, const Operand& y) { return apply_promoted(Op::minimum, x, y); }
Array clip(const Operand& x, const Operand& low, const Operand& high) {
  return minimum(maximum(x, low), high);
}
Array floor(const Operand& x) {
  return x.dtype() == DType::f64 ? apply_op(Op::floor, {x}) : Array(x);
}
Array ceil(const Operand& x) { return -floor(-x); }
Array round(const Operand& x) {
  return x.dtype() == DType::f64 ? apply_op(Op::rint, {x}) : Array(x);
}

Array astype(const Operand& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (dtype == DType::boolean) return x != 0;
  if (const auto number = detail::literal_value(x); number && x.rank() == 0 && dtype == DType::f64)
    return *number;
  const detail::attr::Conversion target{dtype};
  if (dtype == DType::u32)
    return apply_op(Op::relabel, {astype(x, DType::i64) & 0xffffffffU}, target);
  const bool crosses = x.dtype() == DType::f64 || dtype == DType::f64;
  return apply_op(crosses ? Op::convert : Op::relabel, {x}, target);
}

Array stop_gradient(const Operand& x) {
  return x.dtype() == DType::f64 && !x.is_concrete() ? apply_op(Op::stop_gradient, {x}) : Array(x);
}

}  // namespace tracery
