// The special functions on single numbers. They never throw: outside a domain they give NaN.
#pragma once

namespace tracery::detail::inline core::scalar {

double erfcx(double x);
double erfinv(double x);
double log_ndtr(double x);
double ndtri(double p);
double ndtri_exp(double log_p);

double lgamma(double x);
// lgamma(x) - ((x - 1/2) log x - x + log(2 pi) / 2), for x of at least 30.
double stirling_remainder(double x);
double polygamma(int order, double x);
double log_rising_factorial(double x, double n);
double digamma_difference(double x, double n);  // digamma(x + n) - digamma(x)
double log_ive(double order, double x);

// The logarithm of the lower or upper tail, and its derivative in a.
double log_gamma_tail(double a, double x, bool upper);
double log_gamma_tail_slope(double a, double x, bool upper);
double gamma_quantile(double a, double tail, bool upper);
// Likewise, with the derivative in a or b.
double log_beta_tail(double a, double b, double x, bool upper);
double log_beta_tail_slope(double a, double b, double x, bool upper, bool in_b);
double beta_quantile(double a, double b, double p);
// Without Boost, and less precise for very small or large shapes.
double log_gamma_tail_by_series(double a, double x, bool upper);
double log_beta_tail_by_series(double a, double b, double x, bool upper);

}  // namespace tracery::detail::inline core::scalar
