#include "families/large_shapes.h"

#include <tracery/core/ops.h>

#include <limits>
#include <numbers>

#include "core/internal_ops.h"

namespace tracery::detail::inline distributions {
namespace {

using std::numbers::pi;

// Further from the peak, the density's logarithm is itself so large that little of it is lost.
Array is_near_peak(const Array& shape, const Array& excess) {
  return shape >= large_shape && abs(excess) < 0.02;
}

// log(1 + x) - x near the peak. A series costs less than a logarithm in rows that never need it.
Array log1pmx(const Array& x) {
  Array series = 1.0 / 9;
  for (int k = 8; k >= 2; --k) series = series * x + (k % 2 == 0 ? -1.0 : 1.0) / k;
  return series * square(x);
}

}  // namespace

bool known_small(const Array& shapes) {
  return shapes.is_concrete() && !any(shapes >= large_shape).item<bool>();
}

Array refined_gamma(const Array& plain, const Array& a, const Array& x, const Array& log_divisor) {
  if (known_small(a)) return plain;
  const Array inverse = 1.0 / a;
  const Array excess = (x - a) * inverse;
  const Array peak = 0.5 * log(a * (0.5 / pi)) - inverse * (1.0 / 12);
  return where(is_near_peak(a, excess), a * log1pmx(excess) + peak - log_divisor, plain);
}

Array refined_beta(const Array& plain, const Array& a, const Array& b, const Array& x,
                   const Array& rest, const Array& log_divisor) {
  if (known_small(a) || known_small(b)) return plain;
  const Array surplus = b * x - a * rest;
  const Array excess_a = surplus * (1.0 / a);
  const Array excess_b = -surplus * (1.0 / b);
  const Array inverses = 1.0 / a + 1.0 / b;
  const Array peak = -0.5 * log(2 * pi * inverses) - (inverses - 1.0 / (a + b)) * (1.0 / 12);
  return where(is_near_peak(a, excess_a) && is_near_peak(b, excess_b),
               a * log1pmx(excess_a) + b * log1pmx(excess_b) + peak - log_divisor, plain);
}

Array gamma_log_prob(const Array& concentration, const Array& rate, const Array& x,
                     const Array& log_x) {
  const Array standard = rate * x;
  const Array plain = guarded_multiply(concentration - 1.0, log_x) - standard +
                      (concentration * log(rate) - lgamma(concentration));
  return refined_gamma(plain, concentration, standard, log_x);
}

Array short_of_infinity(const Array& shape) {
  return patch(shape != std::numeric_limits<double>::infinity(), shape, 1e100);
}

}  // namespace tracery::detail::inline distributions
