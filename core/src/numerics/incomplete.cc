// Incomplete gamma and beta functions. Boost.Math gives their values and inverses. The snippet,
// which exported C++ shares, gives what it lacks.

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "numerics/quiet.h"
#include "numerics/scalar.h"

namespace tracery::detail::inline core::scalar {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;

#include "core/snippets/incomplete.inc"

namespace {

constexpr double smallest_exact = 1e-290;

// `tail(side)` is Boost's value of the lower or upper tail.
template <class Tail, class Expansion>
double log_of_tail(bool upper, const Tail& tail, const Expansion& expansion) {
  const double own = tail(upper);
  if (own > 0.5) return std::log1p(-tail(!upper));
  return own > smallest_exact ? std::log(own) : expansion().value;
}

}  // namespace

double log_gamma_tail(double a, double x, bool upper) {
  if (!is_shape(a) || !is_shape(x) || a > huge_shape) return log_gamma_tail_by_series(a, x, upper);
  return log_of_tail(
      upper,
      [&](bool side) {
        return side ? boost::math::gamma_q(a, x, Quiet()) : boost::math::gamma_p(a, x, Quiet());
      },
      [&] { return expanded_gamma_tail(a, x, upper); });
}

double gamma_quantile(double a, double tail, bool upper) {
  if (!is_shape(a) || !(tail >= 0 && tail <= 1)) return NAN;
  if (tail == 0 || tail == 1) return upper == (tail == 1) ? 0 : INFINITY;
  try {
    const double x = upper ? boost::math::gamma_q_inv(a, tail, Quiet())
                           : boost::math::gamma_p_inv(a, tail, Quiet());
    // Its search ends at the least normal number, where some releases stop for one that underflows.
    return x <= 2 * std::numeric_limits<double>::min() ? 0 : x;
  } catch (const std::exception&) {  // its root finders ignore the policy
    return NAN;
  }
}

double log_beta_tail(double a, double b, double x, bool upper) {
  if (!is_shape(a) || !is_shape(b) || !(x > 0 && x < 1) || std::min(a, b) > huge_shape)
    return log_beta_tail_by_series(a, b, x, upper);
  return log_of_tail(
      upper,
      [&](bool side) {
        return side ? boost::math::ibetac(a, b, x, Quiet()) : boost::math::ibeta(a, b, x, Quiet());
      },
      [&] { return expanded_beta_tail(a, b, x, upper); });
}

double beta_quantile(double a, double b, double p) {
  if (!is_shape(a) || !is_shape(b) || !(p >= 0 && p <= 1)) return NAN;
  double x = 0;
  try {
    x = boost::math::ibeta_inv(a, b, p, Quiet());
  } catch (const std::exception&) {  // as above
    return NAN;
  }
  // It stops short deep in the lower tail, where Newton's method on the logarithms is quick.
  for (int steps = 0; steps < 4 && p < 1e-20 && x > 0; ++steps) {
    const double tail = log_beta_tail(a, b, x, false);
    const double log_slope =
        a * std::log(x) + (b - 1) * std::log1p(-x) + log_rising_factorial(a, b) - lgamma(b) - tail;
    x *= std::exp((std::log(p) - tail) / std::exp(log_slope));
  }
  return x;
}

}  // namespace tracery::detail::inline core::scalar
