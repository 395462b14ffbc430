// JAX's elementwise primitives that are not simply ours under another name.
#include <tracery/core/ops.h>

#include <cmath>
#include <numbers>

#include "core/staging.h"
#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

// With the sign of x, as in C.
Array truncated_remainder(const Array& x, const Array& y) {
  const Array size = abs(y);
  const Array rest = x % size;
  if (rest.dtype() == DType::f64) return where(x < 0, -(-x % size), rest);
  return where(y == 0, x, where(x < 0 && rest != 0, rest - size, rest));  // -x may not exist
}

Array divide(const NamedCall& call) {
  if (result_of(call).dtype == DType::f64) return call[0] / call[1];
  const Array multiple = call[0] - truncated_remainder(call[0], call[1]);
  return where(call[1] == 0, -1, floor_divide(multiple, call[1]));
}

// Products, which unlike `pow` are vector code, and which the passes can multiply out.
Array integer_pow(const NamedCall& call) {
  const std::int64_t exponent = call.integer("y");
  Array power = ones_like(call[0]);
  Array factor = call[0];
  for (std::int64_t rest = exponent; rest != 0; rest /= 2) {
    if (rest % 2 != 0) power *= factor;
    factor = square(factor);
  }
  return exponent < 0 ? 1.0 / power : power;
}

Array select_by_number(const NamedCall& call) {
  Array chosen = call[1];
  for (std::size_t k = 2; k < call.operands.size(); ++k) {
    chosen = where(call[0] >= k - 1, call[k], chosen);
  }
  return chosen;
}

Array round_to_whole(const NamedCall& call) {
  const Array& x = call[0];
  if (call.text("rounding_method") == "TO_NEAREST_EVEN") return round(x);
  return where(x - floor(x) == 0.5, stop_gradient(x) + 0.5 * sign(x), round(x));
}

// The nearest number of so many binary digits, with the derivative of x.
Array rounded_to_digits(const Array& x, int digits) {
  const Array fixed = stop_gradient(x);
  const Array unit = pow(2.0, floor(log(abs(fixed)) / std::numbers::ln2) + (1 - digits));
  return apply_op(Op::patch, {!(unit > 0 && isfinite(unit)), x, round(fixed / unit) * unit});
}

// We have only 64-bit types, so a cast to a narrow one keeps the digits that it would. A value of
// the latents keeps all in float32, since steps that fine would only roughen the density.
Array convert(const NamedCall& call) {
  const Array x = astype(call[0], result_of(call).dtype);
  const std::string& type = call.text("new_dtype");
  if (type == "float32" && x.is_concrete()) return rounded_to_digits(x, 24);
  if (type == "float16") return rounded_to_digits(x, 11);
  if (type == "bfloat16") return rounded_to_digits(x, 8);
  for (const int bits : {8, 16}) {
    const int count = 1 << bits;
    if (type == text("uint", bits)) return x % count;
    if (type == text("int", bits)) return (x + count / 2) % count - count / 2;
  }
  return x;
}

// The operand of the equation that made `x`, if it is of `op` and `x` has a value.
Array source_of(const Array& x, Op op) {
  const auto operands = x.has_value() ? operands_of(x, op) : std::nullopt;
  return operands ? (*operands)[0] : Array();
}

// NumPyro's likelihoods of logits spell softplus as max(x, 0) + log1p(exp(-|x|)). Ours shares an
// exp with its derivative, and selects nothing.
Array spelled_softplus(const NamedCall& call) {
  Array x = call[1];
  for (const Op op : {Op::log1p, Op::exp, Op::negative, Op::abs}) x = source_of(x, op);
  if (!x.has_value()) return {};
  const auto sides = operands_of(call[0], Op::maximum);
  for (const int k : {0, 1}) {
    if (!sides || literal_value((*sides)[k]) != 0) continue;
    const Array& other = (*sides)[1 - k];
    const Array unsigned_other = source_of(other, Op::negative);  // abs drops a sign
    if (identical(unsigned_other.has_value() ? unsigned_other : other, x)) return softplus(other);
  }
  return {};
}

Array atan2(const Array& y, const Array& x) {
  const Array half_turn = where(y < 0, -std::numbers::pi, std::numbers::pi);
  const Array near_x_axis = atan(y / where(x == 0, 1.0, x)) + where(x < 0, half_turn, 0.0);
  return where(abs(y) > abs(x), 0.5 * half_turn - atan(x / y), near_x_axis);
}

template <Array (*function)(const Operand&)>
Array unary(const NamedCall& call) {
  return function(call[0]);
}

template <Array (*function)(const Operand&, const Operand&)>
Array binary(const NamedCall& call) {
  return function(call[0], call[1]);
}

}  // namespace

Lowered lower_elementwise(const NamedCall& call) {
  if (call.op == "add" && call.operands.size() == 2) {
    if (const Array whole = spelled_softplus(call); whole.has_value()) return Leaves{whole};
  }
  if (call.op == "select_n" && call[0].dtype() == DType::boolean) return std::nullopt;
  static const Rules<Array> rules{
      {"acos", unary<acos>},
      {"acosh", [](const NamedCall& c) { return asinh(sqrt(c[0] - 1.0) * sqrt(c[0] + 1.0)); }},
      {"asin", unary<asin>},
      {"asinh", [](const NamedCall& c) { return asinh(c[0]); }},
      {"atan2", [](const NamedCall& c) { return atan2(c[0], c[1]); }},
      {"atanh", unary<atanh>},
      {"bessel_i0e", unary<i0e>},
      {"bessel_i1e", unary<i1e>},
      {"cbrt", [](const NamedCall& c) { return sign(c[0]) * pow(abs(c[0]), 1.0 / 3); }},
      {"ceil", unary<ceil>},
      {"clamp", [](const NamedCall& c) { return clip(c[1], c[0], c[2]); }},
      {"convert_element_type", convert},
      {"copy", [](const NamedCall& c) { return c[0]; }},
      {"cosh", unary<cosh>},
      {"div", divide},
      {"exp2", [](const NamedCall& c) { return pow(2.0, c[0]); }},
      {"igamma", binary<gammainc>},
      {"igammac", binary<gammaincc>},
      {"integer_pow", integer_pow},
      {"is_finite", unary<isfinite>},
      {"le_to", [](const NamedCall& c) { return c[0] <= c[1] || isnan(c[1]); }},
      {"lt_to", [](const NamedCall& c) { return !(c[0] >= c[1] || isnan(c[0])); }},
      {"not",
       [](const NamedCall& c) {
         return c[0].dtype() == DType::boolean ? !c[0] : bitwise_xor(c[0], -1);
       }},
      {"regularized_incomplete_beta", [](const NamedCall& c) { return betainc(c[0], c[1], c[2]); }},
      {"rem", [](const NamedCall& c) { return truncated_remainder(c[0], c[1]); }},
      {"round", round_to_whole},
      {"rsqrt", [](const NamedCall& c) { return 1.0 / sqrt(c[0]); }},
      {"select_n", select_by_number},
      {"sign", unary<sign>},
      {"sinh", unary<sinh>},
      {"square", unary<square>},
  };
  if (!rules.contains(call.op)) return std::nullopt;
  Shape shape;
  for (const Array& operand : call.operands) shape = broadcast_shapes(shape, operand.shape());
  expect_result(call, shape);
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
