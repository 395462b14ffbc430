// The logarithms of incomplete gamma and beta functions, and their derivatives in the shape
// parameters, from the usual series and continued fractions on numbers that carry a derivative.

inline constexpr int most_terms = 10000000;

// From here on, Stirling's series has full precision.
inline constexpr double large_shape = 30;

// From here on, series take too many terms near the mean, and a normal approximation is exact.
inline constexpr double huge_shape = 1e8;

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
Dual square_root(Dual x) { return {std::sqrt(x.value), 0.5 * x.slope / std::sqrt(x.value)}; }

// The logarithm of one tail from that of the other.
Dual complement(Dual log_tail) {
  const double value = log_tail.value > -1 ? std::log(-std::expm1(log_tail.value))
                                           : std::log1p(-std::exp(log_tail.value));
  return {value, -log_tail.slope / std::expm1(-log_tail.value)};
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

// log(1 + excess), given a form of it that holds where the excess is not small.
double log_ratio(double excess, double plain) {
  return std::abs(excess) < 0.5 ? std::log1p(excess) : plain;
}

// The logarithm of x^a exp(-x) / Gamma(a), without the cancellation of its terms.
double gamma_front(double a, double x) {
  if (a < large_shape) return a * std::log(x) - x - lgamma(a);
  return a * log_ratio((x - a) / a, std::log(x) - std::log(a)) - (x - a) +
         0.5 * std::log(a / (2 * pi)) - stirling_remainder(a);
}

// Likewise of x^a (1 - x)^b / B(a, b).
double beta_front(double a, double b, double x) {
  const double least = std::min(a, b);
  if (least < large_shape) {
    return a * std::log(x) + b * std::log1p(-x) + log_rising_factorial(std::max(a, b), least) -
           lgamma(least);
  }
  const double n = a + b;
  const double excess = x * b - (1 - x) * a;
  return a * log_ratio(excess / a, std::log(x) + std::log(n / a)) +
         b * log_ratio(-excess / b, std::log1p(-x) + std::log(n / b)) +
         0.5 * std::log(a / n * b / (2 * pi)) +
         (stirling_remainder(n) - stirling_remainder(a) - stirling_remainder(b));
}

// The normal tail at the signed root of the deviance, with Barndorff-Nielsen's correction.
Dual nearly_normal_gamma_tail(Dual a, double x, bool upper) {
  const Dual excess = (x - a) / a;
  Dual series = 0;
  for (int k = 10; k >= 2; --k) series = 2.0 / k - excess * series;
  const Dual root = ((x - a) * square_root(series) + (1.0 / 3 - excess / 36)) / square_root(a);
  const Dual z = upper ? 0 - root : root;
  return {log_ndtr(z.value), z.slope * sqrt2 * inv_sqrtpi / erfcx(-z.value / sqrt2)};
}

Dual expanded_gamma_tail(Dual a, double x, bool upper) {
  if (a.value > huge_shape && std::abs(x - a.value) < 0.01 * a.value) {
    return nearly_normal_gamma_tail(a, x, upper);
  }
  const Dual front(gamma_front(a.value, x), a.slope * (std::log(x) - polygamma(0, a.value)));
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

// The fraction is DiDonato and Morris's (1992), which does not cancel for an argument near 1.
Dual expanded_beta_tail(Dual a, Dual b, double x, bool upper) {
  const Dual front(beta_front(a.value, b.value, x),
                   a.slope * (std::log(x) + digamma_difference(a.value, b.value)) +
                       b.slope * (std::log1p(-x) + digamma_difference(b.value, a.value)));
  const bool mirrored = x > (a.value + 1) / (a.value + b.value + 2);
  const Dual lead = 1 + (mirrored ? b * x - a * (1 - x) : a * (1 - x) - b * x);
  if (mirrored) std::swap(a, b);
  const double z = mirrored ? 1 - x : x;
  const Dual tail = front - log(continued_fraction(a / (a + 1) * lead, [&](double m) {
                      const Dual before = a + (2 * m - 1);
                      const Dual part = m * (b - m) * z / before;
                      return std::pair{(a + (m - 1)) / before * (a + b + (m - 1)) * z * part,
                                       m + part + (a + m) / (before + 2) * (lead + m * (2 - z))};
                    }));
  return upper == mirrored ? tail : complement(tail);
}

bool is_shape(double a) { return a > 0 && std::isfinite(a); }
double log_of_certainty(bool certain) { return certain ? 0 : -HUGE_VAL; }

double log_gamma_tail_by_series(double a, double x, bool upper) {
  if (!is_shape(a) || !(x >= 0)) return NAN;
  if (x == 0 || std::isinf(x)) return log_of_certainty(upper == (x == 0));
  return expanded_gamma_tail(a, x, upper).value;
}

double log_gamma_tail_slope(double a, double x, bool upper) {
  if (!is_shape(a) || !(x >= 0)) return NAN;
  return x == 0 || std::isinf(x) ? 0 : expanded_gamma_tail({a, 1}, x, upper).slope;
}

double log_beta_tail_by_series(double a, double b, double x, bool upper) {
  if (!is_shape(a) || !is_shape(b) || !(x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1) return log_of_certainty(upper == (x == 0));
  return expanded_beta_tail(a, b, x, upper).value;
}

double log_beta_tail_slope(double a, double b, double x, bool upper, bool in_b) {
  if (!is_shape(a) || !is_shape(b) || !(x >= 0 && x <= 1)) return NAN;
  if (x == 0 || x == 1) return 0;
  return expanded_beta_tail({a, in_b ? 0.0 : 1.0}, {b, in_b ? 1.0 : 0.0}, x, upper).slope;
}
