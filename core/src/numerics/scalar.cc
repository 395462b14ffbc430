// Error, gamma and Bessel functions: Boost.Math's, and the scaled forms that it lacks.
// Exported C++ quotes the functions that need no Boost: see compiler/src/cpp/helpers.h.
#include "core/src/numerics/scalar.h"

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <numbers>

#include "core/src/numerics/quiet.h"

namespace tracery::detail::scalar {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;

// From here on, the terms that the expansions below keep reach full precision.
constexpr double stirling_from = 30;

// log x - 1 / (2 x) - digamma(x)
double digamma_remainder(double x) {
  const double w = 1 / (x * x);
  return w * (1.0 / 12 - w * (1.0 / 120 - w * (1.0 / 252 - w / 240)));
}

// Debye's expansion of log_ive, for a large `size`, which is the hypotenuse of the order and x.
double log_ive_by_debye(double order, double x, double size) {
  const double q = (order / size) * (order / size);
  const double u1 = (3 - 5 * q) / 24;
  const double u2 = (81 + q * (-462 + q * 385)) / 1152;
  const double u3 = (30375 + q * (-369603 + q * (765765 - q * 425425))) / 414720;
  const double u4 =
      (4465125 + q * (-94121676 + q * (349922430 + q * (-446185740 + q * 185910725)))) / 39813120;
  const double angle = order < x ? std::asinh(order / x) : std::log(order + size) - std::log(x);
  return order * (order / (size + x) - angle) - 0.5 * (std::log(2 * pi) + std::log(size)) +
         std::log1p((u1 + (u2 + (u3 + u4 / size) / size) / size) / size);
}

}  // namespace

double erfcx(double x) {
  if (x < -27) return INFINITY;
  if (x < 25) {
    const double square = x * x;
    return std::exp(square) * (1 + std::fma(x, x, -square)) * std::erfc(x);
  }
  double series = 1;
  for (int k = 8; k > 0; --k) series = 1 - (2 * k - 1) / (2 * x * x) * series;
  return series * inv_sqrtpi / x;
}

double erfinv(double x) {
  if (std::abs(x) < 1) return boost::math::erf_inv(x, Quiet());
  return std::abs(x) == 1 ? x * INFINITY : NAN;
}

double log_ndtr(double x) {
  if (x > -1) return std::log1p(-0.5 * std::erfc(x / sqrt2));
  return std::log(0.5 * erfcx(-x / sqrt2)) - 0.5 * x * x;
}

double ndtri(double p) {
  if (p > 0 && p < 1) return -sqrt2 * boost::math::erfc_inv(2 * p, Quiet());
  return p == 0 || p == 1 ? (p - 0.5) * INFINITY : NAN;
}

double ndtri_exp(double log_p) {
  if (log_p > -1) return -ndtri(-std::expm1(log_p));
  if (log_p > -700 || !std::isfinite(log_p)) return ndtri(std::exp(log_p));
  double x = -sqrt2 * std::sqrt(-log_p);
  for (int newton_steps = 0; newton_steps < 5 && x > -1e150; ++newton_steps) {
    x -= (log_ndtr(x) - log_p) * erfcx(-x / sqrt2) * std::sqrt(pi / 2);
  }
  return x;
}

double lgamma(double x) {
  int sign = 0;  // std::lgamma writes it to a global
  return lgamma_r(x, &sign);
}

double stirling_remainder(double x) {
  const double w = 1 / (x * x);
  return (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w / 1680))) / x;
}

double polygamma(int order, double x) {
  if (x == 0) return order % 2 == 0 ? -1 / x : HUGE_VAL;
  if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0.0) : NAN;
  if (order == 0) return boost::math::digamma(x, Quiet());
  if (order == 1) return boost::math::trigamma(x, Quiet());
  return boost::math::polygamma(order, x, Quiet());
}

double log_rising_factorial(double x, double n) {
  if (n == 0) return std::isnan(x) ? x : 0;
  if (x < stirling_from || x + n < stirling_from) return lgamma(x + n) - lgamma(x);
  if (std::isinf(x + n)) return n * HUGE_VAL;
  return ((x - 0.5) * std::log1p(n / x) - n) + n * std::log(x + n) +
         (stirling_remainder(x + n) - stirling_remainder(x));
}

double digamma_difference(double x, double n) {
  if (n == 0) return std::isnan(x) ? x : 0;
  if (x < stirling_from || x + n < stirling_from) return polygamma(0, x + n) - polygamma(0, x);
  return std::log1p(n / x) + 0.5 * n / x / (x + n) +
         (digamma_remainder(x) - digamma_remainder(x + n));
}

double log_ive(double order, double x) {
  if (!(x >= 0 && order > -1)) return NAN;
  if (x == 0) return order == 0 ? 0 : -order * INFINITY;
  double term = 1;
  double rest = 0;
  if (x > 40 + order * order) {  // Hankel's expansion
    for (int k = 1; std::abs(term) > 1e-17 * std::abs(rest) && k < 60; ++k) {
      term *= ((2.0 * k - 1) * (2.0 * k - 1) - 4 * order * order) / (8 * k * x);
      rest += term;
    }
    return std::log1p(rest) - 0.5 * (std::log(2 * pi) + std::log(x));
  }
  const double size = std::hypot(order, x);
  if (size > 500) return log_ive_by_debye(order, x, size);
  // The power series, summed outwards from its largest term.
  const double quarter = x * x / 4;
  const double peak = std::floor(std::max(size - order, 0.0) / 2);
  for (std::int64_t step = 1; term > 1e-17; ++step) {
    const double k = peak + static_cast<double>(step);
    rest += term *= quarter / (k * (k + order));
  }
  term = 1;
  for (std::int64_t step = 0; static_cast<double>(step) < peak && term > 1e-17; ++step) {
    const double k = peak - static_cast<double>(step);
    rest += term *= k * (k + order) / quarter;
  }
  return (2 * peak + order) * (std::log(x) - std::log(2.0)) - lgamma(peak + 1) -
         lgamma(peak + order + 1) - x + std::log1p(rest);
}

}  // namespace tracery::detail::scalar
