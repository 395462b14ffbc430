// Helpers for exported C++: the special functions that the library takes from Boost or glibc.
#pragma once

#include <cstring>

#include "compiler/src/cpp/runtime/arithmetic.h"
#include "core/src/numerics/scalar.h"

namespace tracery::detail::exported {

using scalar::erfcx;
using scalar::log_beta_tail_by_series;
using scalar::log_gamma_tail_by_series;
using scalar::log_ndtr;

constexpr double pi = 3.141592653589793;

constexpr double sqrt2 = 1.4142135623730951;

constexpr double inv_sqrtpi = 0.5641895835477563;

// Unlike std::lgamma, this writes to no global, and so is safe in threads.
inline double lgamma(double x) {
  if (std::isinf(x) || (x <= 0 && x == std::floor(x))) return infinity;
  if (std::abs(x) < 1e-20) return -std::log(std::abs(x));
  if (std::abs(x) < 100) return std::log(std::abs(std::tgamma(x)));
  if (x < 0) return std::log(pi / std::abs(std::sin(pi * (x - std::round(x))))) - lgamma(1 - x);
  const double w = 1 / (x * x);
  return (x - 0.5) * (std::log(x) - 1) + 0.5 * (std::log(2 * pi) - 1) +
         (1.0 / 12 - w * (1.0 / 360 - w / 1260)) / x;
}

// By recurrence up to where the Euler-Maclaurin series is precise. Order 0 is digamma.
inline double polygamma(double order, double x) {
  if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0) : not_a_number;
  if (x < 0 && x == std::floor(x)) return not_a_number;
  const double sign = std::fmod(order, 2) == 0 ? 1 : -1;
  if (x < -1) {  // the term that reflection adds has period 1
    const double near = x - std::round(x);
    return polygamma(order, near) + sign * (polygamma(order, 1 - x) - polygamma(order, 1 - near));
  }
  const auto power = [&](double y) { return order == 0 ? 1 / y : std::pow(y, -order - 1); };
  double total = 0;
  while (x < 15 + 2 * order) total += power(x++);
  total += (order == 0 ? -std::log(x) : std::pow(x, -order) / order) + 0.5 * power(x);
  constexpr double scaled_bernoulli[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                                         -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
  double rising = order + 1;
  double term = power(x) * rising / x;
  for (const double weight : scaled_bernoulli) {
    total += weight * term;
    term *= (rising + 1) * (rising + 2) / (x * x);
    rising += 2;
  }
  return -sign * (order < 2 ? 1 : std::tgamma(order + 1)) * total;
}

// Newton's method, for |x| <= 1/2.
inline double central_erfinv(double x) {
  double y = 0;
  for (int step = 0; step < 6; ++step) y -= (std::erf(y) - x) * std::exp(y * y) / (2 * inv_sqrtpi);
  return y;
}

// Newton's method, on the logarithm in the tails.
inline double ndtri(double p) {
  if (p > 0.75) return -ndtri(1 - p);
  if (p >= 0.25) return sqrt2 * central_erfinv(2 * p - 1);
  if (!(p > 0)) return p == 0 ? -infinity : not_a_number;
  const double log_p = std::log(p);
  double x = -std::sqrt(-2 * log_p);
  for (int step = 0; step < 7; ++step) {
    x += (log_p - log_ndtr(x)) * erfcx(-x / sqrt2) / (sqrt2 * inv_sqrtpi);
  }
  return x;
}

inline double erfinv(double x) {
  if (std::abs(x) <= 0.5) return central_erfinv(x);
  return std::copysign(ndtri((1 - std::abs(x)) / 2) / sqrt2, x);
}

inline double bits_to_normal(std::int64_t bits) {
  return sqrt2 * erfinv(2 * bits_to_uniform(bits) + (0x1p-53 - 1));
}

// Where, in [0, end], the lower or upper tail has the given mass. `log_tail(x, upper)` is its
// logarithm. Bisects the bits of x, which are ordered as its values are.
template <class LogTail>
double invert_tail(double mass, bool upper, double end, const LogTail& log_tail) {
  if (!(mass >= 0 && mass <= 1) || std::isnan(log_tail(0.0, upper))) return not_a_number;
  if (mass > 0.5) return invert_tail(1 - mass, !upper, end, log_tail);
  if (mass == 0) return upper ? end : 0;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::memcpy(&high, &end, sizeof end);
  double x = 0;
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    std::memcpy(&x, &middle, sizeof x);
    ((log_tail(x, upper) < std::log(mass)) == upper ? high : low) = middle;
  }
  return x;
}

inline double gamma_quantile(double a, double mass, bool upper) {
  return invert_tail(mass, upper, infinity,
                     [&](double x, bool side) { return log_gamma_tail_by_series(a, x, side); });
}

inline double beta_quantile(double a, double b, double mass) {
  return invert_tail(mass, false, 1,
                     [&](double x, bool side) { return log_beta_tail_by_series(a, b, x, side); });
}

}  // namespace tracery::detail::exported
