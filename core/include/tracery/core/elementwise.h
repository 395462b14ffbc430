// Ops on each element, with NumPy's names, broadcasting and promotion.
#pragma once

#include <tracery/core/array.h>

#pragma GCC visibility push(default)
namespace tracery {

namespace detail::inline core {
template <class T>
concept Quantity = Number<T> && !std::is_same_v<T, bool>;
}

Array operator+(const Operand& x, const Operand& y);
Array operator-(const Operand& x, const Operand& y);
Array operator*(const Operand& x, const Operand& y);
Array operator/(const Operand& x, const Operand& y);  // true division, also of integers
Array operator%(const Operand& x, const Operand& y);  // with the sign of y
Array operator-(const Operand& x);
Array floor_divide(const Operand& x, const Operand& y);
// x * y, but exactly zero where x is zero, even against NaN or infinity; so are its derivatives.
Array guarded_multiply(const Operand& x, const Operand& y);
Array square(const Operand& x);
Array abs(const Operand& x);
Array sign(const Operand& x);
Array maximum(const Operand& x, const Operand& y);
Array minimum(const Operand& x, const Operand& y);
Array clip(const Operand& x, const Operand& low, const Operand& high);
Array floor(const Operand& x);
Array ceil(const Operand& x);
Array round(const Operand& x);  // ties go to the even number
// To an integer type, truncates towards zero and saturates; NaN gives 0.
Array astype(const Operand& x, DType dtype);
Array stop_gradient(const Operand& x);

Array operator==(const Operand& x, const Operand& y);
Array operator!=(const Operand& x, const Operand& y);
Array operator<(const Operand& x, const Operand& y);
Array operator<=(const Operand& x, const Operand& y);
Array operator>(const Operand& x, const Operand& y);
Array operator>=(const Operand& x, const Operand& y);
Array operator!(const Operand& x);
Array operator&&(const Operand& x, const Operand& y);
Array operator||(const Operand& x, const Operand& y);
Array operator&(const Operand& x, const Operand& y);
Array operator|(const Operand& x, const Operand& y);
// Of flags alone. With numbers it is refused, since R and Stan spell a power this way.
Array operator^(const Operand& x, const Operand& y);
template <detail::Quantity T>
void operator^(const Array&, T) = delete;  // not x ^ 2, but pow(x, 2) or bitwise_xor(x, 2)
template <detail::Quantity T>
void operator^(T, const Array&) = delete;  // not 2 ^ x, but pow(2, x) or bitwise_xor(2, x)
Array bitwise_xor(const Operand& x, const Operand& y);
Array left_shift(const Operand& x, const Operand& count);
Array right_shift(const Operand& x, const Operand& count);  // shifts zeros in
Array isnan(const Operand& x);
Array isinf(const Operand& x);
Array isfinite(const Operand& x);
// What is not selected adds nothing to a gradient, even where it is NaN or infinite.
Array where(const Operand& condition, const Operand& x, const Operand& y);

Array sqrt(const Operand& x);
Array pow(const Operand& x, const Operand& y);
Array exp(const Operand& x);
Array expm1(const Operand& x);
Array log(const Operand& x);
Array log1p(const Operand& x);
Array log2(const Operand& x);
Array log10(const Operand& x);
Array log1mexp(const Operand& x);  // log(1 - exp(x)), for x <= 0
Array sin(const Operand& x);
Array cos(const Operand& x);
Array tan(const Operand& x);
Array atan(const Operand& x);
Array asin(const Operand& x);
Array acos(const Operand& x);
Array sinh(const Operand& x);
Array cosh(const Operand& x);
Array asinh(const Operand& x);
Array atanh(const Operand& x);
Array tanh(const Operand& x);
Array sigmoid(const Operand& x);
Array log_sigmoid(const Operand& x);
Array logit(const Operand& x);
Array softplus(const Operand& x);
Array logaddexp(const Operand& x, const Operand& y);
Array xlogy(const Operand& x, const Operand& y);    // x log(y), with 0 log 0 = 0
Array xlog1py(const Operand& x, const Operand& y);  // x log(1 + y), likewise

}  // namespace tracery
#pragma GCC visibility pop
