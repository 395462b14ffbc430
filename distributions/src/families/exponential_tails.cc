// Distributions on the whole line whose tails fall off exponentially.
#include <numbers>

#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::ContinuousFamily;
using detail::over;
using std::numbers::pi;

// The log probability of being below `deviation`, for exponential sides with these scales.
Array two_sided_log_cdf(const Array& deviation, const Array& below, const Array& above) {
  return where(deviation < 0.0, over(deviation, below) - log1p(above / below),
               log1mexp(-over(deviation, above) - log1p(below / above)));
}

struct LaplaceFamily : ContinuousFamily {
  using ContinuousFamily::ContinuousFamily;
  LaplaceFamily() : ContinuousFamily("Laplace", {{"loc", real}, {"scale", positive}}) {}
  virtual Array left(Parameters p) const { return p[1]; }
  virtual Array right(Parameters p) const { return p[1]; }

  Constraint support(Parameters) const final { return real; }
  Array sample(Parameters p, const Array& key, const Shape& shape) const final {
    return icdf(p, detail::open_uniform(key, shape));
  }
  Array log_prob(Parameters p, const Array& x) const override {
    return -over(abs(x - p[0]), p[1]) - log(2.0 * p[1]);
  }
  Array mean(Parameters p) const override { return p[0] + (right(p) - left(p)); }
  Array variance(Parameters p) const override { return square(left(p)) + square(right(p)); }
  Array log_below(Parameters p, const Array& x) const override {
    return two_sided_log_cdf(x - p[0], left(p), right(p));
  }
  Array log_above(Parameters p, const Array& x) const override {
    return two_sided_log_cdf(p[0] - x, right(p), left(p));
  }
  Array icdf(Parameters p, const Array& q) const override {
    const Array on_left = left(p) * (log(q) + log1p(right(p) / left(p)));
    return p[0] +
           where(on_left < 0.0, on_left, -right(p) * (log1p(-q) + log1p(left(p) / right(p))));
  }
};

struct AsymmetricLaplaceFamily final : LaplaceFamily {
  AsymmetricLaplaceFamily()
      : LaplaceFamily("AsymmetricLaplace",
                      {{"loc", real}, {"scale", positive}, {"asymmetry", positive}}) {}
  Array left(Parameters p) const override { return p[1] * p[2]; }
  Array right(Parameters p) const override { return p[1] / p[2]; }
  Array log_prob(Parameters p, const Array& x) const override {
    return (x - p[0]) * where(x < p[0], 1.0 / left(p), -1.0 / right(p)) - log(left(p) + right(p));
  }
};

struct LogisticFamily final : detail::LocationScaleFamily {
  LogisticFamily() : LocationScaleFamily("Logistic", {{"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    const Array z = over(x - p[0], p[1]);
    return -(softplus(z) + softplus(-z)) - log(p[1]);
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return square(pi * p[1]) / 3.0; }
  Array standard_log_cdf(Parameters, const Array& z) const override { return log_sigmoid(z); }
  Array standard_quantile(Parameters, const Array& q) const override { return logit(q); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return icdf(p, detail::open_uniform(key, shape));
  }
};

struct GumbelFamily final : detail::LocationScaleFamily {
  GumbelFamily() : LocationScaleFamily("Gumbel", {{"loc", real}, {"scale", positive}}) {}
  Array log_prob(Parameters p, const Array& x) const override {
    const Array below = over(p[0] - x, p[1]);
    return detail::vanishing_at_infinity(x, below - exp(below) - log(p[1]));
  }
  Array mean(Parameters p) const override { return p[0] + std::numbers::egamma * p[1]; }
  Array variance(Parameters p) const override { return square(pi * p[1]) / 6.0; }
  Array standard_log_cdf(Parameters, const Array& z) const override { return -exp(-z); }
  Array standard_log_sf(Parameters, const Array& z) const override {
    return detail::log1mexp_exp(-z);
  }
  Array standard_quantile(Parameters, const Array& q) const override { return -log(-log(q)); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return icdf(p, detail::open_uniform(key, shape));
  }
};

}  // namespace

Laplace::Laplace(const Operand& loc, const Operand& scale)
    : Distribution(family_of<LaplaceFamily>(), {loc, scale}) {}
AsymmetricLaplace::AsymmetricLaplace(const Operand& loc, const Operand& scale,
                                     const Operand& asymmetry)
    : Distribution(family_of<AsymmetricLaplaceFamily>(), {loc, scale, asymmetry}) {}
Logistic::Logistic(const Operand& loc, const Operand& scale)
    : Distribution(family_of<LogisticFamily>(), {loc, scale}) {}
Gumbel::Gumbel(const Operand& loc, const Operand& scale)
    : Distribution(family_of<GumbelFamily>(), {loc, scale}) {}

}  // namespace tracery
