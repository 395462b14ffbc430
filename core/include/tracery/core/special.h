// Special functions on each element, with SciPy's names. Outside their domains they give NaN.
#pragma once

#include <tracery/core/array.h>

#pragma GCC visibility push(default)
namespace tracery {

Array erf(const Operand& x);
Array erfc(const Operand& x);
Array erfcx(const Operand& x);  // exp(x^2) erfc(x)
Array erfinv(const Operand& x);
// The standard normal's distribution function, its logarithm, and the inverses of both.
Array ndtr(const Operand& x);
Array log_ndtr(const Operand& x);
Array ndtri(const Operand& p);
Array ndtri_exp(const Operand& log_p);

Array lgamma(const Operand& x);
Array digamma(const Operand& x);
Array polygamma(int order, const Operand& x);
// These two do not cancel when an argument is large.
Array log_rising_factorial(const Operand& x, const Operand& n);  // lgamma(x + n) - lgamma(x)
Array betaln(const Operand& a, const Operand& b);

// Regularised incomplete gamma and beta functions; those that end in c are the upper tails. The
// logarithms hold where the functions underflow.
Array gammainc(const Operand& a, const Operand& x);
Array gammaincc(const Operand& a, const Operand& x);
Array log_gammainc(const Operand& a, const Operand& x);
Array log_gammaincc(const Operand& a, const Operand& x);
Array gammaincinv(const Operand& a, const Operand& p);
Array gammainccinv(const Operand& a, const Operand& q);
Array betainc(const Operand& a, const Operand& b, const Operand& x);
Array betaincc(const Operand& a, const Operand& b, const Operand& x);
Array log_betainc(const Operand& a, const Operand& b, const Operand& x);
Array log_betaincc(const Operand& a, const Operand& b, const Operand& x);
Array betaincinv(const Operand& a, const Operand& b, const Operand& p);

// Modified Bessel functions of the first kind, for order and x of at least 0. An e stands for the
// factor exp(-x). The four of fixed order take any x.
Array iv(const Operand& order, const Operand& x);
Array log_ive(const Operand& order, const Operand& x);
Array i0(const Operand& x);
Array i1(const Operand& x);
Array i0e(const Operand& x);
Array i1e(const Operand& x);

}  // namespace tracery
#pragma GCC visibility pop
