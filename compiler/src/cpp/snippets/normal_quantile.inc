// The inverses of erf and of the normal distribution function.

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
