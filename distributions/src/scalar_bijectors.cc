// Bijectors of single numbers.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include "core/src/ops/elementwise.h"

namespace tracery {
namespace {

using Kind = Constraint::Kind;

// The ends of a set of numbers; an infinite one has no value.
std::pair<Array, Array> ends_of(const Constraint& set) {
  if (set.kind() == Kind::positive || set.kind() == Kind::nonnegative) return {0.0, {}};
  if (set.kind() == Kind::unit_interval) return {0.0, 1.0};
  return {set.lower(), set.upper()};
}

// A monotonic map, which takes the ends of a set to those of its image.
class Monotonic : public Bijector {
 public:
  Constraint codomain(Parameters p, const Constraint& domain) const override {
    auto [lower, upper] = ends_of(domain);
    const auto [least, most] = range();
    lower = lower.has_value() ? forward(p, lower) : least;
    upper = upper.has_value() ? forward(p, upper) : most;
    if (lower.has_value() && upper.has_value()) {
      return {Kind::interval, minimum(lower, upper), maximum(lower, upper), domain.event_rank()};
    }
    if (!lower.has_value() && !upper.has_value())
      return Constraint(Kind::real, domain.event_rank());
    if (decreases(p)) std::swap(lower, upper);
    return {lower.has_value() ? Kind::greater_than : Kind::less_than, lower, upper,
            domain.event_rank()};
  }

 private:
  virtual std::pair<Array, Array> range() const { return {}; }
  virtual bool decreases(Parameters /*p*/) const { return false; }
};

class Affine final : public Monotonic {
  std::string name() const override { return "affine"; }
  Array forward(Parameters p, const Array& x) const override { return p[0] + p[1] * x; }
  Array inverse(Parameters p, const Array& y) const override { return (y - p[0]) / p[1]; }
  Array log_det(Parameters p, const Array& x) const override {
    return broadcast_to(log(abs(p[1])), broadcast_shapes(x.shape(), p[1].shape()));
  }
  // A symbolic scale is taken to be positive.
  bool decreases(Parameters p) const override {
    return p[1].is_concrete() && all(p[1] < 0.0).item<bool>();
  }
};

class Exp final : public Monotonic {
  std::string name() const override { return "exp"; }
  Array forward(Parameters, const Array& x) const override { return exp(x); }
  Array inverse(Parameters, const Array& y) const override { return log(y); }
  Array log_det(Parameters, const Array& x) const override { return x; }
  std::pair<Array, Array> range() const override { return {0.0, {}}; }
};

class Sigmoid final : public Monotonic {
  std::string name() const override { return "sigmoid"; }
  Array forward(Parameters, const Array& x) const override { return sigmoid(x); }
  Array inverse(Parameters, const Array& y) const override { return logit(y); }
  Array log_det(Parameters, const Array& x) const override { return -(softplus(x) + softplus(-x)); }
  std::pair<Array, Array> range() const override { return {0.0, 1.0}; }
};

template <class B>
Transform single(std::vector<Array> parameters = {}) {
  static const auto bijector = std::make_shared<const B>();
  return Transform({{bijector, std::move(parameters)}});
}

}  // namespace

Transform transforms::affine(const Operand& loc, const Operand& scale) {
  return single<Affine>({detail::as_real(loc), detail::as_real(scale)});
}
Transform transforms::exp() { return single<Exp>(); }
Transform transforms::sigmoid() { return single<Sigmoid>(); }

}  // namespace tracery
