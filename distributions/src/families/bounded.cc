// Distributions on an interval between two parameters.
#include "circle.h"
#include "families/continuous_family.h"

namespace tracery {
namespace {

using constraints::positive;
using constraints::real;
using detail::log_ratio;

// Uniform in some measure of distance.
struct IntervalFamily : detail::ContinuousFamily {
  IntervalFamily(std::string name, const Constraint& ends)
      : ContinuousFamily(std::move(name), {{"low", ends}, {"high", ends}}) {}
  virtual Array distance(const Array& from, const Array& to) const = 0;

  std::vector<Requirement> requirements(Parameters p) const final {
    return {{p[0] < p[1], "low must be less than high"}};
  }
  Constraint support(Parameters p) const override { return constraints::interval(p[0], p[1]); }
  Array log_below(Parameters p, const Array& x) const final {
    return log_share(distance(p[0], x), distance(x, p[1]));
  }
  Array log_above(Parameters p, const Array& x) const final {
    return log_share(distance(x, p[1]), distance(p[0], x));
  }

 private:
  static Array log_share(const Array& part, const Array& rest) {
    return where(part > rest, -log1p(rest / part), log(part / (part + rest)));
  }
};

struct UniformFamily final : IntervalFamily {
  UniformFamily() : IntervalFamily("Uniform", real) {}
  Constraint support(Parameters p) const override {
    return detail::closed_if_full_turn(IntervalFamily::support(p));
  }
  Array distance(const Array& from, const Array& to) const override { return to - from; }
  Array log_prob(Parameters p, const Array&) const override { return -log(p[1] - p[0]); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return p[0] + (p[1] - p[0]) * rng::uniform(key, shape);
  }
  Array mean(Parameters p) const override { return 0.5 * (p[0] + p[1]); }
  Array variance(Parameters p) const override { return square(p[1] - p[0]) / 12.0; }
  // From the nearer end, so that rounding cannot pass it.
  Array icdf(Parameters p, const Array& q) const override {
    return where(q < 0.5, p[0] + (p[1] - p[0]) * q, p[1] - (p[1] - p[0]) * (1.0 - q));
  }
};

struct LogUniformFamily final : IntervalFamily {
  LogUniformFamily() : IntervalFamily("LogUniform", positive) {}
  Array distance(const Array& from, const Array& to) const override { return log_ratio(to, from); }
  Array log_prob(Parameters p, const Array& x) const override { return -log(x) - log(width(p)); }
  Array sample(Parameters p, const Array& key, const Shape& shape) const override {
    return icdf(p, rng::uniform(key, shape));
  }
  Array mean(Parameters p) const override { return (p[1] - p[0]) / width(p); }
  Array variance(Parameters p) const override {
    const Array t = 0.5 * width(p);
    const Array series = square(t) / 3.0 * (1.0 - square(t) / 15.0);
    return square(mean(p)) * where(t < 2e-3, series, t / tanh(t) - 1.0);
  }
  Array icdf(Parameters p, const Array& q) const override {
    return where(q < 0.5, p[0] * exp(q * width(p)), p[1] * exp((q - 1.0) * width(p)));
  }

 private:
  static Array width(Parameters p) { return log_ratio(p[1], p[0]); }
};

}  // namespace

Uniform::Uniform(const Operand& low, const Operand& high)
    : Distribution(family_of<UniformFamily>(), {low, high}) {}
LogUniform::LogUniform(const Operand& low, const Operand& high)
    : Distribution(family_of<LogUniformFamily>(), {low, high}) {}

}  // namespace tracery
