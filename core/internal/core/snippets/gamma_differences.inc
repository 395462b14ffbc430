// Differences of lgamma and digamma that do not cancel.

// From here on, the terms that the expansions below keep reach full precision.
inline constexpr double stirling_from = 30;

// log x - 1 / (2 x) - digamma(x)
double digamma_remainder(double x) {
  const double w = 1 / (x * x);
  return w * (1.0 / 12 - w * (1.0 / 120 - w * (1.0 / 252 - w / 240)));
}

double stirling_remainder(double x) {
  const double w = 1 / (x * x);
  return (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w / 1680))) / x;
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
