// Quantiles of the gamma and beta distributions.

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
