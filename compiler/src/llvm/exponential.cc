// exp(x) = 2^n exp(r), where n is x / ln 2 rounded.
#include "llvm/exponential.h"

#include <array>
#include <cmath>
#include <cstdint>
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
// Adding this rounds to a whole number, and leaves it in the last bits.
constexpr double rounder = 0x1.8p52;
constexpr std::int64_t exponent_bias = 1023;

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

  const IrValue biased = multiply_add(argument, number(std::numbers::log2e), number(rounder));
  const IrValue n = real(Op::subtract, biased, number(rounder));
  const IrValue r = multiply_add(n, number(-ln2_low), multiply_add(n, number(-ln2_high), argument));

  // Even and odd powers are two chains that run side by side.
  const IrValue square = real(Op::multiply, r, r);
  IrValue even = number(exp_coefficients[8]);
  IrValue odd = number(exp_coefficients[9]);
  for (int k = 6; k >= 0; k -= 2) {
    even = multiply_add(even, square, number(exp_coefficients[k]));
    odd = multiply_add(odd, square, number(exp_coefficients[k + 1]));
  }
  const IrValue near_one =
      real(Op::add, multiply_add(multiply_add(odd, r, even), square, r), number(1));

  const auto count = [&](std::int64_t number) {
    return IrText::constant(DType::i64, number, width);
  };
  const auto word = [&](const char* instruction, const IrValue& x, const IrValue& y) {
    return text.value(DType::i64, width, instruction, x.typed(), ", ", y.name);
  };
  const auto as = [&](DType dtype, const IrValue& x) {
    return text.value(dtype, width, "bitcast ", x.typed(), " to ",
                      IrValue{"", dtype, width}.type());
  };
  const auto less = [&](const IrValue& x, const IrValue& y) {
    return operations.apply(Op::less, DType::boolean, {x, y});
  };

  // Unless the result is near an end of a double's range, n goes straight into the exponent.
  const IrValue bits = as(DType::i64, biased);
  const std::string result = text.reserve(argument.type());
  text.store(result,
             as(DType::f64, word("add ", as(DType::i64, near_one), word("shl ", bits, count(52)))));
  text.unless_all(less(operations.apply(Op::abs, DType::f64, {argument}), number(708)), [&] {
    // 2^n as two factors, each of which a double can hold. NaN passes.
    const IrValue both = word("add ", bits, count(2 * exponent_bias));
    const IrValue half = word("lshr ", both, count(1));
    IrValue scaled = near_one;
    for (const IrValue& exponent : {half, word("sub ", both, half)})
      scaled = real(Op::multiply, scaled, as(DType::f64, word("shl ", exponent, count(52))));
    scaled = text.select(less(argument, number(-746)), number(0), scaled);
    text.store(result, text.select(less(number(710), argument), number(INFINITY), scaled));
  });
  return text.load(result, DType::f64, width);
}

}  // namespace tracery::detail::inline compiler
