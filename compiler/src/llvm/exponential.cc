// exp(x) = 2^n exp(r), where n is x / ln 2 rounded.
#include "llvm/exponential.h"

#include <array>
#include <numbers>

namespace tracery::detail::inline compiler {
namespace {

// Interpolates (exp(r) - 1 - r) / r^2 at the Chebyshev nodes of |r| <= ln(2) / 2, which leaves a
// relative error of 1.6e-17 in exp(r).
constexpr std::array exp_coefficients{
    0x1.0000000000001p-1,  0x1.5555555555556p-3,  0x1.5555555553d67p-5,  0x1.11111111109b4p-7,
    0x1.6c16c1788a49bp-10, 0x1.a01a01a7c327ap-13, 0x1.a019b9133a48ap-16, 0x1.71de0db21e27fp-19,
    0x1.28917e2c43a66p-22, 0x1.af38a0d2d9620p-26};
// The first part has 32 bits, so that its multiples are exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;
// Adding this rounds to a whole number, and leaves it in the last bits with two exponent biases.
constexpr double rounder = 0x1.8p52 + 2 * 1023;

}  // namespace

IrValue inline_exp(IrText& text, Operations& operations, const IrValue& argument) {
  const int width = argument.width;
  const auto number = [&](double x) { return IrText::real(x, width); };
  const auto real = [&](Op op, const IrValue& x, const IrValue& y) {
    return operations.apply(op, DType::f64, {x, y});
  };
  const auto multiply_add = [&](const IrValue& x, const IrValue& y, const IrValue& z) {
    return real(Op::add, real(Op::multiply, x, y), z);
  };
  const auto less = [&](const IrValue& x, const IrValue& y) {
    return operations.apply(Op::less, DType::boolean, {x, y});
  };

  // Past these the result is zero or infinite anyway. NaN passes.
  IrValue x = text.select(less(argument, number(-746)), number(-746), argument);
  x = text.select(less(number(710), x), number(710), x);
  const IrValue biased = multiply_add(x, number(std::numbers::log2e), number(rounder));
  const IrValue n = real(Op::subtract, biased, number(rounder));
  const IrValue r = multiply_add(n, number(-ln2_low), multiply_add(n, number(-ln2_high), x));

  // Even and odd powers are two chains that run side by side.
  const IrValue square = real(Op::multiply, r, r);
  IrValue even = number(exp_coefficients[8]);
  IrValue odd = number(exp_coefficients[9]);
  for (int k = 6; k >= 0; k -= 2) {
    even = multiply_add(even, square, number(exp_coefficients[k]));
    odd = multiply_add(odd, square, number(exp_coefficients[k + 1]));
  }
  IrValue result = real(Op::add, multiply_add(multiply_add(odd, r, even), square, r), number(1));

  // 2^n as two factors, each of which a double can hold.
  const auto word = [&](const auto&... parts) { return text.value(DType::i64, width, parts...); };
  const auto count = [&](int bits) { return IrText::constant(DType::i64, bits, width); };
  const IrValue bits = word("bitcast ", biased.typed(), " to ", count(0).type());
  const IrValue half = word("lshr ", bits.typed(), ", ", count(1).name);
  for (const IrValue& exponent : {half, word("sub ", bits.typed(), ", ", half.name)}) {
    const IrValue power = word("shl ", exponent.typed(), ", ", count(52).name);
    result = real(Op::multiply, result,
                  text.value(DType::f64, width, "bitcast ", power.typed(), " to ", x.type()));
  }
  return result;
}

}  // namespace tracery::detail::inline compiler
