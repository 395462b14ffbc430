// The gamma distribution, and those made of gamma draws.
#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>

#include "distributions/src/draws.h"

namespace tracery {
namespace {

using constraints::positive;
using detail::log_gamma_draw;

struct GammaFamily final : Family {
  GammaFamily() : Family("Gamma", {{"concentration", positive}, {"rate", positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return xlogy(p[0] - 1.0, x) - p[1] * x + (p[0] * log(p[1]) - lgamma(p[0]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return exp(log_gamma_draw(key, p[0], shape)) / p[1];
  }
  Array mean(Parameters p) const override { return p[0] / p[1]; }
  Array variance(Parameters p) const override { return p[0] / square(p[1]); }
};

struct BetaFamily final : Family {
  BetaFamily() : Family("Beta", {{"concentration1", positive}, {"concentration0", positive}}) {}
  Constraint support(Parameters) const override { return constraints::unit_interval; }
  Array log_prob(Parameters p, const Array& x) const override {
    return xlogy(p[0] - 1.0, x) + xlog1py(p[1] - 1.0, -x) +
           (lgamma(p[0] + p[1]) - lgamma(p[0]) - lgamma(p[1]));
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    const Array keys = rng::split(key);
    return sigmoid(log_gamma_draw(keys[0], p[0], shape) - log_gamma_draw(keys[1], p[1], shape));
  }
  Array mean(Parameters p) const override { return p[0] / (p[0] + p[1]); }
  Array variance(Parameters p) const override {
    return mean(p) * p[1] / ((p[0] + p[1]) * (p[0] + p[1] + 1.0));
  }
};

}  // namespace

Gamma::Gamma(const Operand& concentration, const Operand& rate)
    : Distribution(family_of<GammaFamily>(), {concentration, rate}) {}
Beta::Beta(const Operand& concentration1, const Operand& concentration0)
    : Distribution(family_of<BetaFamily>(), {concentration1, concentration0}) {}

}  // namespace tracery
