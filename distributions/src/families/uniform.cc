#include <tracery/core/ops.h>
#include <tracery/distributions/continuous.h>

namespace tracery {
namespace {

struct UniformFamily final : Family {
  UniformFamily() : Family("Uniform", {{"low", constraints::real}, {"high", constraints::real}}) {}
  std::vector<Requirement> requirements(Parameters p) const override {
    return {{p[0] < p[1], "low must be less than high"}};
  }
  Constraint support(Parameters p) const override { return constraints::interval(p[0], p[1]); }
  Array log_prob(Parameters p, const Array&) const override { return -log(p[1] - p[0]); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + (p[1] - p[0]) * rng::uniform(key, shape);
  }
  Array mean(Parameters p) const override { return 0.5 * (p[0] + p[1]); }
  Array variance(Parameters p) const override { return square(p[1] - p[0]) / 12.0; }
};

}  // namespace

Uniform::Uniform(const Operand& low, const Operand& high)
    : Distribution(family_of<UniformFamily>(), {low, high}) {}

}  // namespace tracery
