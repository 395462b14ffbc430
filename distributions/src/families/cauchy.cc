// The Cauchy distribution and its positive half.
#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>

#include <cmath>
#include <numbers>

namespace tracery {
namespace {

using std::numbers::pi;

Array cauchy_log_prob(const Array& deviation, const Array& scale) {
  return -log1p(square(deviation * (1.0 / scale))) - (log(scale) + std::log(pi));
}

struct CauchyFamily final : Family {
  CauchyFamily()
      : Family("Cauchy", {{"loc", constraints::real}, {"scale", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return cauchy_log_prob(x - p[0], p[1]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + p[1] * tan(pi * (rng::uniform(key, shape) - 0.5));
  }
  Array mean(Parameters) const override { return NAN; }
  Array variance(Parameters) const override { return NAN; }
};

struct HalfCauchyFamily final : Family {
  HalfCauchyFamily() : Family("HalfCauchy", {{"scale", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return cauchy_log_prob(x, p[0]) + std::numbers::ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] * tan(pi / 2 * rng::uniform(key, shape));
  }
  Array mean(Parameters) const override { return INFINITY; }
  Array variance(Parameters) const override { return INFINITY; }
};

}  // namespace

Cauchy::Cauchy(const Operand& loc, const Operand& scale)
    : Distribution(family_of<CauchyFamily>(), {loc, scale}) {}
HalfCauchy::HalfCauchy(const Operand& scale)
    : Distribution(family_of<HalfCauchyFamily>(), {scale}) {}

}  // namespace tracery
