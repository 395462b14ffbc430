#include "llvm/exp_log.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <numbers>
#include <span>
#include <string>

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

// Interpolates (2 atanh(s) - 2 s) / s^3 in s^2, at the Chebyshev nodes of |s| <= 0.1716, which
// leaves a relative error of 5e-18 in the logarithm.
constexpr std::array log_coefficients{
    0x1.5555555555558p-1, 0x1.99999999952d7p-2, 0x1.2492492df281ap-2, 0x1.c71c62e3f11e6p-3,
    0x1.7462b51cb66b1p-3, 0x1.39fe51a7c18f9p-3, 0x1.2b5900de53b32p-3};

// Instructions on vectors of one width.
class VectorMaths {
 public:
  VectorMaths(IrText& text, Operations& operations, int width)
      : text_(text), operations_(operations), width_(width) {}

  // exp(x) = 2^n exp(r), where n is x / ln 2 rounded.
  IrValue exp(const IrValue& x) {
    const IrValue biased = multiply_add(x, number(std::numbers::log2e), number(rounder));
    const IrValue n = real(Op::subtract, biased, number(rounder));
    const IrValue r = multiply_add(n, number(-ln2_low), multiply_add(n, number(-ln2_high), x));
    const IrValue square = real(Op::multiply, r, r);
    const IrValue near_one =
        real(Op::add, multiply_add(polynomial(exp_coefficients, r, square), square, r), number(1));

    // Unless the result is near an end of a double's range, n goes straight into the exponent.
    const IrValue bits = as(DType::i64, biased);
    const IrValue usual =
        as(DType::f64, word("add", as(DType::i64, near_one), word("shl", bits, count(52))));
    return unless_all(less(operations_.apply(Op::abs, DType::f64, {x}), number(708)), usual, [&] {
      // 2^n as two factors, each of which a double can hold. NaN passes.
      const IrValue both = word("add", bits, count(2 * exponent_bias));
      const IrValue half = word("lshr", both, count(1));
      IrValue scaled = real(Op::multiply, near_one, power_of_two(half));
      scaled = real(Op::multiply, scaled, power_of_two(word("sub", both, half)));
      scaled = text_.select(less(x, number(-746)), number(0), scaled);
      return text_.select(less(number(710), x), number(INFINITY), scaled);
    });
  }

  // log(2^n (1 + f)) = n ln 2 + 2 atanh(f / (2 + f)), where 1 + f is within a factor sqrt(2) of 1.
  IrValue log(Op op, const IrValue& x) {
    constexpr auto half_a_binade =
        std::bit_cast<std::int64_t>(2.0) - std::bit_cast<std::int64_t>(std::numbers::sqrt2);
    const IrValue whole = op == Op::log ? x : real(Op::add, x, number(1));
    const IrValue exponent =
        word("lshr", word("add", as(DType::i64, whole), count(half_a_binade)), count(52));
    const IrValue n =
        real(Op::subtract, as(DType::f64, word("or", exponent, as(DType::i64, number(0x1p52)))),
             number(0x1p52 + exponent_bias));
    // For log1p, f comes from x itself, of which the sum has lost the last bits.
    const IrValue scale = power_of_two(word("sub", count(2 * exponent_bias), exponent));
    const IrValue f =
        multiply_add(x, scale, op == Op::log ? number(-1) : real(Op::subtract, scale, number(1)));
    const IrValue s = real(Op::divide, f, real(Op::add, f, number(2)));
    const IrValue z = real(Op::multiply, s, s);
    const IrValue rest =
        real(Op::multiply, z, polynomial(log_coefficients, z, real(Op::multiply, z, z)));
    // 2 s = f - s f, and so the largest term is exact.
    const IrValue small =
        multiply_add(s, real(Op::subtract, rest, f), real(Op::multiply, n, number(ln2_low)));
    const IrValue usual = multiply_add(n, number(ln2_high), real(Op::add, f, small));
    const IrValue is_usual = operations_.apply(
        Op::bitwise_and, DType::boolean, {less(number(1e-307), whole), less(whole, number(1e307))});
    return unless_all(is_usual, usual, [&] {
      return text_.select(is_usual, usual, operations_.apply(op, DType::f64, {x}));
    });
  }

 private:
  IrValue number(double x) const { return IrText::real(x, width_); }
  IrValue count(std::int64_t x) const { return IrText::constant(DType::i64, x, width_); }
  IrValue real(Op op, const IrValue& x, const IrValue& y) {
    return operations_.apply(op, DType::f64, {x, y});
  }
  IrValue less(const IrValue& x, const IrValue& y) {
    return operations_.apply(Op::less, DType::boolean, {x, y});
  }
  IrValue multiply_add(const IrValue& x, const IrValue& y, const IrValue& z) {
    return real(Op::add, real(Op::multiply, x, y), z);
  }
  IrValue word(const char* instruction, const IrValue& x, const IrValue& y) {
    return text_.value(DType::i64, width_, instruction, " ", x.typed(), ", ", y.name);
  }
  IrValue as(DType dtype, const IrValue& x) {
    return text_.value(dtype, width_, "bitcast ", x.typed(), " to ",
                       IrValue{"", dtype, width_}.type());
  }
  IrValue power_of_two(const IrValue& biased_exponent) {
    return as(DType::f64, word("shl", biased_exponent, count(52)));
  }

  // Even and odd powers are two chains that run side by side.
  IrValue polynomial(std::span<const double> coefficients, const IrValue& x,
                     const IrValue& square) {
    std::array<IrValue, 2> sums;
    for (std::size_t k = coefficients.size(); k-- > 0;) {
      const IrValue term = number(coefficients[k]);
      sums[k % 2] = k + 2 < coefficients.size() ? multiply_add(sums[k % 2], square, term) : term;
    }
    return multiply_add(sums[1], x, sums[0]);
  }

  IrValue unless_all(const IrValue& flags, const IrValue& usual,
                     const std::function<IrValue()>& rare) {
    const std::string result = text_.reserve(usual.type());
    text_.store(result, usual);
    text_.unless_all(flags, [&] { text_.store(result, rare()); });
    return text_.load(result, DType::f64, width_);
  }

  IrText& text_;
  Operations& operations_;
  int width_;
};

}  // namespace

IrValue inline_exp(IrText& text, Operations& operations, const IrValue& x) {
  return VectorMaths(text, operations, x.width).exp(x);
}

IrValue inline_log(IrText& text, Operations& operations, Op op, const IrValue& x) {
  return VectorMaths(text, operations, x.width).log(op, x);
}

}  // namespace tracery::detail::inline compiler
