// The logarithm of the gamma function.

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
