// Bijectors of single numbers.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <limits>

#include "core/src/ops/elementwise.h"

namespace tracery {
namespace {

using Kind = Constraint::Kind;

// The ends of a set of numbers; an infinite one has no value.
std::pair<Array, Array> ends_of(const Constraint& set) {
  if (set.kind() == Kind::positive || set.kind() == Kind::nonnegative ||
      set.kind() == Kind::positive_ordered_vector) {
    return {0.0, {}};
  }
  if (set.kind() == Kind::unit_interval || set.kind() == Kind::simplex) return {0.0, 1.0};
  return {set.lower(), set.upper()};
}

// A monotonic map, which takes the ends of a set to those of its image.
class Monotonic : public Bijector {
 public:
  Constraint codomain(Parameters p, const Constraint& domain) const override {
    auto [lower, upper] = ends_of(domain);
    const auto [least, most] = range(p);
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
  virtual std::pair<Array, Array> range(Parameters /*p*/) const { return {}; }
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
  std::pair<Array, Array> range(Parameters) const override { return {0.0, {}}; }
  Constraint codomain(Parameters p, const Constraint& domain) const override {
    if (domain.kind() != Kind::ordered_vector) return Monotonic::codomain(p, domain);
    return constraints::independent(constraints::positive_ordered_vector,
                                    domain.independent_axes());
  }
};

class Softplus final : public Monotonic {
  std::string name() const override { return "softplus"; }
  Array forward(Parameters, const Array& x) const override { return softplus(x); }
  Array inverse(Parameters, const Array& y) const override { return y + log1mexp(-y); }
  Array log_det(Parameters, const Array& x) const override { return log_sigmoid(x); }
  std::pair<Array, Array> range(Parameters) const override { return {0.0, {}}; }
};

class Power final : public Monotonic {
  std::string name() const override { return "power"; }
  Array forward(Parameters p, const Array& x) const override { return pow(x, p[0]); }
  Array inverse(Parameters p, const Array& y) const override { return pow(y, 1.0 / p[0]); }
  Array log_det(Parameters p, const Array& x) const override {
    return log(abs(p[0])) + xlogy(p[0] - 1.0, x);
  }
  std::pair<Array, Array> range(Parameters p) const override {
    return {Array(), where(p[0] > 0.0, std::numeric_limits<double>::infinity(), 0.0)};
  }
  Constraint codomain(Parameters p, const Constraint& domain) const override {
    const auto [lower, upper] = ends_of(domain);
    if (!lower.has_value() || (lower.is_concrete() && any(lower < 0.0).item<bool>())) {
      detail::fail("power: takes numbers of at least 0, but the value is ", to_string(domain));
    }
    if (!upper.has_value() && detail::is_literal(lower, 0)) {
      return Constraint(Kind::nonnegative, domain.event_rank());
    }
    return Monotonic::codomain(p, domain);
  }
};

class Sigmoid final : public Monotonic {
  std::string name() const override { return "sigmoid"; }
  Array forward(Parameters, const Array& x) const override { return sigmoid(x); }
  Array inverse(Parameters, const Array& y) const override { return logit(y); }
  Array log_det(Parameters, const Array& x) const override { return -(softplus(x) + softplus(-x)); }
  std::pair<Array, Array> range(Parameters) const override { return {0.0, 1.0}; }
};

// `where`, but nothing of a side that is known to be unused reaches the program.
Array choose(const Array& condition, const Array& x, const Array& y) {
  if (condition.is_concrete() && all(condition).item<bool>()) return x;
  if (condition.is_concrete() && !any(condition).item<bool>()) return y;
  return where(condition, x, y);
}

// Its parameters are the bounds. It measures from the nearer one, so that the result is accurate
// there and never rounds past it.
class Interval final : public Monotonic {
  std::string name() const override { return "interval"; }
  Array forward(Parameters p, const Array& x) const override {
    const Array upper_half = x > 0.0;
    const Array inward = where(upper_half, -1.0, 1.0);
    return by_bounds(p,
                     where(upper_half, p[1], p[0]) + inward * (p[1] - p[0]) * sigmoid(inward * x),
                     p[0] + exp(x), p[1] - exp(x), x);
  }
  Array inverse(Parameters p, const Array& y) const override {
    const Array from_lower = log(y - p[0]);
    const Array from_upper = log(p[1] - y);
    return by_bounds(p, from_lower - from_upper, from_lower, from_upper, y);
  }
  Array log_det(Parameters p, const Array& x) const override {
    return by_bounds(p, log(p[1] - p[0]) - (softplus(x) + softplus(-x)), x, x, 0.0);
  }
  std::pair<Array, Array> range(Parameters p) const override {
    const Array falls = isinf(p[0]) && !isinf(p[1]);
    return {choose(falls, p[1], p[0]), choose(falls, p[0], p[1])};
  }

  static Array by_bounds(Parameters p, const Array& both, const Array& only_lower,
                         const Array& only_upper, const Array& neither) {
    const Array no_upper = isinf(p[1]);
    return broadcast_to(choose(isinf(p[0]), choose(no_upper, neither, only_upper),
                               choose(no_upper, only_lower, both)),
                        both.shape());
  }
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
Transform transforms::softplus() { return single<Softplus>(); }
Transform transforms::power(const Operand& exponent) {
  if (exponent.is_concrete() && any(exponent == 0.0).item<bool>()) {
    detail::fail("power: an exponent of 0 has no inverse");
  }
  return single<Power>({detail::as_real(exponent)});
}
Transform transforms::interval(const Operand& lower, const Operand& upper) {
  return single<Interval>({detail::as_real(lower), detail::as_real(upper)});
}

}  // namespace tracery
