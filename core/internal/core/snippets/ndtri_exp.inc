// The normal quantile of a probability that is given as its logarithm.

double ndtri_exp(double log_p) {
  if (log_p > -1) return -ndtri(-std::expm1(log_p));
  if (log_p > -700 || !std::isfinite(log_p)) return ndtri(std::exp(log_p));
  double x = -sqrt2 * std::sqrt(-log_p);
  for (int newton_steps = 0; newton_steps < 5 && x > -1e150; ++newton_steps) {
    x -= (log_ndtr(x) - log_p) * erfcx(-x / sqrt2) * std::sqrt(pi / 2);
  }
  return x;
}
