// Normal tails that do not underflow.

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

double log_ndtr(double x) {
  if (x > -1) return std::log1p(-0.5 * std::erfc(x / sqrt2));
  return std::log(0.5 * erfcx(-x / sqrt2)) - 0.5 * x * x;
}
