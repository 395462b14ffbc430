// Incomplete gamma and beta functions. Boost.Math gives their values and inverses. Their
// logarithms past underflow, and their derivatives in the shape parameters, come from the usual
// series and continued fractions, run on numbers that carry a derivative.
// Exported C++ quotes the functions that need no Boost: see compiler/src/cpp/helpers.h.
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "core/src/numerics/quiet.h"
#include "core/src/numerics/scalar.h"

namespace tracery::detail::scalar {
namespace {

constexpr int most_terms = 10000000;

constexpr double smallest_exact = 1e-290;

struct Dual {
  Dual(double value, double slope = 0) : value(value), slope(slope) {}
  double value;
  double slope;
};
Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.slope + b.slope}; }
Dual operator-(Dual a, Dual b) { return {a.value - b.value, a.slope - b.slope}; }
Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
Dual operator/(Dual a, Dual b) {
  const double ratio = a.value / b.value;
  return {ratio, (a.slope - ratio * b.slope) / b.value};
}
Dual log(Dual x) { return {std::log(x.value), x.slope / x.value}; }
Dual log_gamma(Dual x) { return {lgamma(x.value), x.slope * polygamma(0, x.value)}; }

// The logarithm of one tail from that of the other.
Dual complement(Dual log_tail) {
  return {std::log1p(-std::exp(log_tail.value)), -log_tail.slope / std::expm1(-log_tail.value)};
}

bool negligible(Dual change, Dual total) {
  return !(std::abs(change.value) > 2e-16 * std::abs(total.value)) &&
         !(std::abs(change.slope) > 1e-15 * std::abs(total.slope) + 1e-30 * std::abs(total.value));
}

// first + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method; `term(k)` gives ak and bk.
template <class Term>
Dual continued_fraction(Dual first, const Term& term) {
  Dual total = first;
  Dual c = first;
  Dual d = 0;
  for (int k = 1, settled = 0; k < most_terms && settled < 2; ++k) {
    const auto [a, b] = term(k);
    d = 1 / (b + a * d);
    c = b + a / c;
    const Dual change = total * (c * d - 1);
    total = total + change;
    settled = negligible(change, total) ? settled + 1 : 0;
  }
  return total;
}

Dual expanded_gamma_tail(Dual a, double x, bool upper) {
  const Dual front = a * std::log(x) - x - log_gamma(a);
  if (x >= a.value + 1) {
    const Dual tail = front - log(continued_fraction(x + 1 - a, [&](double k) {
                        return std::pair{k * (a - k), x + 2 * k + 1 - a};
                      }));
    return upper ? tail : complement(tail);
  }
  Dual term = 1 / a;
  Dual total = term;
  for (int k = 1; k < most_terms && !negligible(term, total); ++k) {
    term = term * x / (a + k);
    total = total + term;
  }
  return upper ? complement(front + log(total)) : front + log(total);
}

Dual expanded_beta_tail(Dual a, Dual b, double x, bool upper) {
  const Dual front =
      a * std::log(x) + b * std::log1p(-x) + log_gamma(a + b) - log_gamma(a) - log_gamma(b);
  const bool mirrored = x > (a.value + 1) / (a.value + b.value + 2);
  if (mirrored) std::swap(a, b);
  const double z = mirrored ? 1 - x : x;
  const Dual tail = front - log(a * continued_fraction(1, [&](int k) {
                                  const double m = std::floor(k / 2.0);
                                  const Dual top =
                                      k % 2 == 0 ? m * (b - m) : -1 * (a + m) * (a + b + m);
                                  return std::pair{top * z / ((a + (k - 1)) * (a + k)), Dual(1)};
                                }));
  return upper == mirrored ? tail : complement(tail);
}

// `tail(side)` is Boost's value of the lower or upper tail.
template <class Tail, class Expansion>
double log_of_tail(bool upper, const Tail& tail, const Expansion& expansion) {
  const double own = tail(upper);
  if (own > 0.5) return std::log1p(-tail(!upper));
  return own > smallest_exact ? std::log(own) : expansion().value;
}

bool is_shape(double a) { return a > 0 && std::isfinite(a); }
double log_of_certainty(bool certain) { return certain ? 0 : -HUGE_VAL; }

}  // namespace

double log_gamma_tail_by_series(double a, double x, bool upper) {
  if (!is_shape(a) || !(x >= 0)) return NAN;
  if (x == 0 || std::isinf(x)) return log_of_certainty(upper == (x == 0));
  return expanded_gamma_tail(a, x, upper).value;
}

double log_gamma_tail(double a, double x, bool upper) {
  if (!is_shape(a) || !is_shape(x)) return log_gamma_tail_by_series(a, x, upper);
  return log_of_tail(
      upper,
      [&](bool side) {
        return side ? boost::math::gamma_q(a, x, Quiet()) : boost::math::gamma_p(a, x, Quiet());
      },
      [&] { return expanded_gamma_tail(a, x, upper); });
}

double log_gamma_tail_slope(double a, double x, bool upper) {
  if (!is_shape(a) || !(x >= 0)) return NAN;
  return x == 0 || std::isinf(x) ? 0 : expanded_gamma_tail({a, 1}, x, upper).slope;
}

double gamma_quantile(double a, double tail, bool upper) {
  if (!is_shape(a) || !(tail >= 0 && tail <= 1)) return NAN;
  if (tail == 0 || tail == 1) return upper == (tail == 1) ? 0 : INFINITY;
  try {
    return upper ? boost::math::gamma_q_inv(a, tail, Quiet())
                 : boost::math::gamma_p_inv(a, tail, Quiet());
  } catch (const std::exception&) {  // its root finders ignore the policy
    return NAN;
  }
}

double log_beta_tail_by_series(double a, double b, double x, bool upper) {
  if (!is_shape(a) || !is_shape(b) || !(x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1) return log_of_certainty(upper == (x == 0));
  return expanded_beta_tail(a, b, x, upper).value;
}

double log_beta_tail(double a, double b, double x, bool upper) {
  if (!is_shape(a) || !is_shape(b) || !(x > 0 && x < 1))
    return log_beta_tail_by_series(a, b, x, upper);
  return log_of_tail(
      upper,
      [&](bool side) {
        return side ? boost::math::ibetac(a, b, x, Quiet()) : boost::math::ibeta(a, b, x, Quiet());
      },
      [&] { return expanded_beta_tail(a, b, x, upper); });
}

double log_beta_tail_slope(double a, double b, double x, bool upper, bool in_b) {
  if (!is_shape(a) || !is_shape(b) || !(x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1) return 0;
  return expanded_beta_tail({a, in_b ? 0.0 : 1.0}, {b, in_b ? 1.0 : 0.0}, x, upper).slope;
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

}  // namespace tracery::detail::scalar
