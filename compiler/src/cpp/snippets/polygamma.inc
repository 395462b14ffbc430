// The derivatives of lgamma.

// By recurrence up to where the Euler-Maclaurin series is precise. Order 0 is digamma.
inline double polygamma(double order, double x) {
  if (!std::isfinite(x)) return x > 0 ? (order == 0 ? x : 0) : not_a_number;
  if (x < 0 && x == std::floor(x)) return not_a_number;
  const double sign = std::fmod(order, 2) == 0 ? 1 : -1;
  if (x < -1) {  // the term that reflection adds has period 1
    const double near = x - std::round(x);
    return polygamma(order, near) + sign * (polygamma(order, 1 - x) - polygamma(order, 1 - near));
  }
  const auto power = [&](double y) { return order == 0 ? 1 / y : std::pow(y, -order - 1); };
  double total = 0;
  while (x < 15 + 2 * order) total += power(x++);
  total += (order == 0 ? -std::log(x) : std::pow(x, -order) / order) + 0.5 * power(x);
  constexpr double scaled_bernoulli[] = {1.0 / 12,       -1.0 / 720,     1.0 / 30240,
                                         -1.0 / 1209600, 1.0 / 47900160, -691.0 / 1307674368000};
  double rising = order + 1;
  double term = power(x) * rising / x;
  for (const double weight : scaled_bernoulli) {
    total += weight * term;
    term *= (rising + 1) * (rising + 2) / (x * x);
    rising += 2;
  }
  return -sign * (order < 2 ? 1 : std::tgamma(order + 1)) * total;
}
