// The logarithm of the scaled Bessel function I.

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
