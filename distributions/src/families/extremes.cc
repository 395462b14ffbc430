// The distributions of maxima and of what exceeds a threshold.
#include <numbers>
#include <string>
#include <utility>

#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;

// log1p(w) / w and expm1(w) / w, with their derivatives at zero.
Array relative_log1p(const Array& w) {
  const Array series =
      1.0 - w * (1.0 / 2 - w * (1.0 / 3 - w * (1.0 / 4 - w * (1.0 / 5 - w / 6.0))));
  return where(abs(w) < 1e-3, series, log1p(w) / w);
}
Array relative_expm1(const Array& w) {
  const Array series = 1.0 + w * (1.0 / 2 + w * (1.0 / 6 + w * (1.0 / 24 + w / 120.0)));
  return where(abs(w) < 1e-3, series, expm1(w) / w);
}

// A standard value y, bent by the concentration c: x = loc + scale (exp(c y) - 1) / c.
struct BentFamily : detail::ContinuousFamily {
  explicit BentFamily(std::string name)
      : ContinuousFamily(std::move(name),
                         {{"loc", real}, {"scale", positive}, {"concentration", real}}) {}
  virtual Array standard_quantile(const Array& q) const = 0;

  Array icdf(Parameters p, const Array& q) const final {
    const Constraint set = support(p);
    const Array y = standard_quantile(q);
    const Array x = p[0] + p[1] * y * relative_expm1(p[2] * y);
    return where(q == 0.0 || x < set.lower(), set.lower(),
                 where(q == 1.0 || x > set.upper(), set.upper(), x));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const final {
    return icdf(p, detail::open_uniform(key, shape));
  }

 protected:
  static Array straightened(Parameters p, const Array& x) {
    const Array z = detail::over(x - p[0], p[1]);
    // Rounding must not carry an end of the support past the pole.
    return z * relative_log1p(maximum(p[2] * z, -1.0));
  }
  static Array pole(Parameters p) { return p[0] - p[1] / p[2]; }
  static Array upper_end(Parameters p) { return where(p[2] < 0.0, pole(p), infinity); }
  static Array log_stretch(Parameters p, const Array& y) {
    return guarded_multiply(1.0 + p[2], y) + log(p[1]);
  }
};

struct GeneralizedExtremeValueFamily final : BentFamily {
  GeneralizedExtremeValueFamily() : BentFamily("GeneralizedExtremeValue") {}
  Constraint support(Parameters p) const override {
    return constraints::interval(where(p[2] > 0.0, pole(p), -infinity), upper_end(p));
  }
  Array log_prob(Parameters p, const Array& x) const override {
    const Array y = straightened(p, x);
    return detail::vanishing_at_infinity(
        x, where(y == -infinity, -infinity, -exp(-y) - log_stretch(p, y)));
  }
  Array mean(Parameters p) const override {
    const Array& c = p[2];
    const Array rate = where(is_small(c), std::numbers::egamma + c * (zeta2 / 2 + c * zeta3 / 3),
                             lgamma(1.0 - c) / c);
    return where(c < 1.0, p[0] + p[1] * rate * relative_expm1(c * rate), infinity);
  }
  Array variance(Parameters p) const override {
    const Array& c = p[2];
    const Array curvature = where(is_small(c), zeta2 + c * (2 * zeta3 + c * 3.5 * zeta4),
                                  (lgamma(1.0 - 2.0 * c) - 2.0 * lgamma(1.0 - c)) / square(c));
    return where(
        c < 0.5,
        square(p[1] * exp(lgamma(1.0 - c))) * curvature * relative_expm1(square(c) * curvature),
        infinity);
  }
  Array log_below(Parameters p, const Array& x) const override { return -exp(-straightened(p, x)); }
  Array log_above(Parameters p, const Array& x) const override {
    return detail::log1mexp_exp(-straightened(p, x));
  }
  Array standard_quantile(const Array& q) const override { return -log(-log(q)); }

 private:
  // Values of Riemann's function, for the series of lgamma at 1.
  static constexpr double zeta2 = std::numbers::pi * std::numbers::pi / 6;
  static constexpr double zeta3 = 1.2020569031595942;
  static constexpr double zeta4 = 0.4 * zeta2 * zeta2;
  static Array is_small(const Array& c) { return abs(c) < 5e-4; }
};

struct GeneralizedParetoFamily final : BentFamily {
  GeneralizedParetoFamily() : BentFamily("GeneralizedPareto") {}
  Constraint support(Parameters p) const override {
    return constraints::interval(p[0], upper_end(p));
  }
  Array log_prob(Parameters p, const Array& x) const override {
    return detail::vanishing_at_infinity(x, -log_stretch(p, straightened(p, x)));
  }
  Array mean(Parameters p) const override {
    return where(p[2] < 1.0, p[0] + p[1] / (1.0 - p[2]), infinity);
  }
  Array variance(Parameters p) const override {
    return where(p[2] < 0.5, square(p[1] / (1.0 - p[2])) / (1.0 - 2.0 * p[2]), infinity);
  }
  Array log_below(Parameters p, const Array& x) const override {
    return log1mexp(-straightened(p, x));
  }
  Array log_above(Parameters p, const Array& x) const override { return -straightened(p, x); }
  Array standard_quantile(const Array& q) const override { return -log1p(-q); }
};

}  // namespace

GeneralizedExtremeValue::GeneralizedExtremeValue(const Operand& loc, const Operand& scale,
                                                 const Operand& concentration)
    : Distribution(family_of<GeneralizedExtremeValueFamily>(), {loc, scale, concentration}) {}
GeneralizedPareto::GeneralizedPareto(const Operand& loc, const Operand& scale,
                                     const Operand& concentration)
    : Distribution(family_of<GeneralizedParetoFamily>(), {loc, scale, concentration}) {}

}  // namespace tracery
