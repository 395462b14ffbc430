// What the families of one real number share.
#pragma once

#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>

#include <limits>

#include "prior.h"

namespace tracery::detail::inline distributions {

// Its tails need only be right strictly inside the support. At and past the ends they are constant,
// with a gradient of zero.
class ContinuousFamily : public PriorFamily {
 public:
  using PriorFamily::PriorFamily;

  Array log_cdf(Parameters p, const Array& x) const final {
    return between_ends(p, x, -infinity, log_below(p, x), 0);
  }
  Array log_sf(Parameters p, const Array& x) const final {
    return between_ends(p, x, 0, log_above(p, x), -infinity);
  }

 protected:
  static constexpr double infinity = std::numeric_limits<double>::infinity();
  static constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

  virtual Array log_below(Parameters p, const Array& x) const = 0;
  virtual Array log_above(Parameters p, const Array& x) const = 0;

 private:
  Array between_ends(Parameters p, const Array& x, double before, const Array& inside,
                     double after) const {
    const Constraint set = support(p);
    Array low = set.kind() == Constraint::Kind::real ? -infinity : 0.0;
    Array high = set.kind() == Constraint::Kind::unit_interval ? 1.0 : infinity;
    if (set.lower().has_value()) low = set.lower();
    if (set.upper().has_value()) high = set.upper();
    return where(x <= low, before, where(x >= high, after, inside));
  }
};

// Multiplying by the reciprocal leaves no division in a loop over data with one scale.
inline Array over(const Array& deviation, const Array& scale) { return deviation * (1.0 / scale); }

// A standard distribution, shifted and stretched by its last two parameters, loc and scale.
class LocationScaleFamily : public ContinuousFamily {
 public:
  using ContinuousFamily::ContinuousFamily;

  Constraint support(Parameters /*parameters*/) const final { return constraints::real; }
  Array icdf(Parameters p, const Array& q) const final {
    return from_standard(p, standard_quantile(p, q));
  }

 protected:
  virtual Array standard_log_cdf(Parameters p, const Array& z) const = 0;
  // Unless overridden, the distribution is symmetric.
  virtual Array standard_log_sf(Parameters p, const Array& z) const {
    return standard_log_cdf(p, -z);
  }
  virtual Array standard_quantile(Parameters p, const Array& q) const = 0;

  static Array from_standard(Parameters p, const Array& z) {
    return p[p.size() - 2] + p.back() * z;
  }

 private:
  static Array standardised(Parameters p, const Array& x) {
    return over(x - p[p.size() - 2], p.back());
  }
  Array log_below(Parameters p, const Array& x) const final {
    return standard_log_cdf(p, standardised(p, x));
  }
  Array log_above(Parameters p, const Array& x) const final {
    return standard_log_sf(p, standardised(p, x));
  }
};

// In (0, 1), so that a quantile of it is finite.
inline Array open_uniform(const Array& key, const Shape& shape) {
  return rng::uniform(key, shape) + 0x1p-53;
}

// log(a / b) for a >= b > 0, whether they are very close or very far apart.
inline Array log_ratio(const Array& a, const Array& b) {
  return where(a < 2.0 * b, log1p((a - b) / b), log(a) - log(b));
}

// log(1 - exp(-exp(x))), also where exp(x) underflows.
inline Array log1mexp_exp(const Array& x) { return where(x < -40.0, x, log1mexp(-exp(x))); }

// Keeps a draw off the ends of its support, where the density may be infinite.
inline Array above_zero(const Array& draw) {
  return maximum(draw, std::numeric_limits<double>::min());
}
inline Array inside_unit_interval(const Array& draw) {
  return minimum(above_zero(draw), 1 - 0x1p-53);
}

}  // namespace tracery::detail::inline distributions
