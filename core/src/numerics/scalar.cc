// Error, gamma and Bessel functions: Boost.Math's, and the scaled forms that it lacks. Those are
// snippets, which exported C++ shares.
#include "numerics/scalar.h"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <numbers>

#include "numerics/quiet.h"

namespace tracery::detail::inline core::scalar {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;

#include "core/snippets/gamma_differences.inc"
#include "core/snippets/log_ive.inc"
#include "core/snippets/ndtri_exp.inc"
#include "core/snippets/normal_tail.inc"

double erfinv(double x) {
  if (std::abs(x) < 1) return boost::math::erf_inv(x, Quiet());
  return std::abs(x) == 1 ? x * INFINITY : NAN;
}

double ndtri(double p) {
  if (p > 0 && p < 1) return -sqrt2 * boost::math::erfc_inv(2 * p, Quiet());
  return p == 0 || p == 1 ? (p - 0.5) * INFINITY : NAN;
}

double lgamma(double x) {
  int sign = 0;  // std::lgamma writes it to a global
  return lgamma_r(x, &sign);
}

double polygamma(int order, double x) {
  if (x == 0) return order % 2 == 0 ? -1 / x : HUGE_VAL;
  if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0.0) : NAN;
  if (order == 0) return boost::math::digamma(x, Quiet());
  if (order == 1) return boost::math::trigamma(x, Quiet());
  return boost::math::polygamma(order, x, Quiet());
}

}  // namespace tracery::detail::inline core::scalar
