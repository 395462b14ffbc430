// The normal distribution and its relatives.
#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>

#include <cmath>
#include <numbers>

namespace tracery {
namespace {

using std::numbers::pi;

// Multiplying by the reciprocal leaves no division in a loop over data with one scale.
Array normal_log_prob(const Array& deviation, const Array& scale) {
  return -0.5 * square(deviation * (1.0 / scale)) - (log(scale) + 0.5 * std::log(2 * pi));
}

struct NormalFamily final : Family {
  NormalFamily()
      : Family("Normal", {{"loc", constraints::real}, {"scale", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::real; }
  Array log_prob(Parameters p, const Array& x) const override {
    return normal_log_prob(x - p[0], p[1]);
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + p[1] * rng::normal(key, shape);
  }
  Array mean(Parameters p) const override { return p[0]; }
  Array variance(Parameters p) const override { return square(p[1]); }
};

struct HalfNormalFamily final : Family {
  HalfNormalFamily() : Family("HalfNormal", {{"scale", constraints::positive}}) {}
  Constraint support(Parameters) const override { return constraints::nonnegative; }
  Array log_prob(Parameters p, const Array& x) const override {
    return normal_log_prob(x, p[0]) + std::numbers::ln2;
  }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] * abs(rng::normal(key, shape));
  }
  Array mean(Parameters p) const override { return p[0] * std::sqrt(2 / pi); }
  Array variance(Parameters p) const override { return square(p[0]) * (1 - 2 / pi); }
};

}  // namespace

Normal::Normal(const Operand& loc, const Operand& scale)
    : Distribution(family_of<NormalFamily>(), {loc, scale}) {}
HalfNormal::HalfNormal(const Operand& scale)
    : Distribution(family_of<HalfNormalFamily>(), {scale}) {}

}  // namespace tracery
