// Work on the bits of numbers, by which JAX makes uniform draws and reads signs and exponents.
#include <tracery/core/ops.h>

#include <cmath>
#include <numbers>

#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

// Of IEEE 754.
struct Format {
  int digits;
  int bias;
  int sign_bit;

  int special() const { return 2 * bias + 1; }  // the exponent of infinity and NaN
};

Array real_of(const Array& x, const Format& format) {
  const Array exponent = right_shift(x, format.digits) & format.special();
  const Array fraction =
      (x & ((std::int64_t{1} << format.digits) - 1)) * std::ldexp(1.0, -format.digits);
  const Array size =
      where(exponent == format.special(), where(fraction == 0, INFINITY, NAN),
            (fraction + (exponent > 0)) * pow(2.0, maximum(exponent, 1) - format.bias));
  return where((right_shift(x, format.sign_bit) & 1) == 1, -size, size);
}

// As a signed integer.
Array bits_of(const Array& x, const Format& format) {
  const Array size = where(isfinite(x), abs(x), 0.0);
  // The logarithm may round across a power of two.
  const Array guess = clip(floor(log(size) / std::numbers::ln2), 1 - format.bias, format.bias);
  const Array exponent =
      maximum(guess - (pow(2.0, guess) > size) + (pow(2.0, guess + 1) <= size), 1 - format.bias);
  // Its leading digit carries into the exponent.
  const Array significand =
      astype(size / pow(2.0, exponent) * std::ldexp(1.0, format.digits), DType::i64);
  const Array plain =
      left_shift(astype(exponent, DType::i64) + (format.bias - 1), format.digits) + significand;
  const Array special = left_shift(2 * format.special() + isnan(x), format.digits - 1);
  const Array is_negative = x < 0 || 1 / x < 0;
  return where(isfinite(x), plain, special) |
         left_shift(-astype(is_negative, DType::i64), format.sign_bit);
}

Array bitcast(const NamedCall& call) {
  expect_result(call, call[0].shape());
  const std::string& type = call.text("new_dtype");
  require(type.ends_with("64") || type.ends_with("32"), "it is not supported for ", type);
  const Format format = type.ends_with("64") ? Format{52, 1023, 63} : Format{23, 127, 31};
  const bool is_real = call[0].dtype() == DType::f64;
  require(is_real != type.starts_with("float"), "it is supported only between reals and integers");
  return is_real ? bits_of(stop_gradient(call[0]), format)
                 : real_of(astype(call[0], DType::i64), format);
}

Array logical_shift(const NamedCall& call) {
  expect_result(call, broadcast_shapes(call[0].shape(), call[1].shape()));
  return right_shift(call[0], call[1]);
}

Array arithmetic_shift(const NamedCall& call) {
  expect_result(call, broadcast_shapes(call[0].shape(), call[1].shape()));
  const Array x = astype(call[0], DType::i64);
  const Array sign = -astype(x < 0, DType::i64);
  return bitwise_xor(right_shift(bitwise_xor(x, sign), astype(call[1], DType::i64)), sign);
}

Array left(const NamedCall& call) {
  expect_result(call, broadcast_shapes(call[0].shape(), call[1].shape()));
  return left_shift(call[0], call[1]);
}

}  // namespace

Lowered lower_bits(const NamedCall& call) {
  static const Rules<Array> rules{{"bitcast_convert_type", bitcast},
                                  {"shift_left", left},
                                  {"shift_right_arithmetic", arithmetic_shift},
                                  {"shift_right_logical", logical_shift}};
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
