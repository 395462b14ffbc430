// Bijectors of single numbers.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include "bijectors.h"
#include "core/internal_ops.h"
#include "core/staging.h"

namespace tracery {
namespace {

using detail::unbounded;
using detail::Unrounded;
using detail::where_needed;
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
    const int rank = domain.event_rank();
    if (lower.has_value() && upper.has_value()) {
      return {domain.kind() == Kind::circular ? Kind::circular : Kind::interval,
              minimum(lower, upper), maximum(lower, upper), rank};
    }
    if (!lower.has_value() && !upper.has_value()) return Constraint(Kind::real, rank);
    const Array end = lower.has_value() ? lower : upper;
    const Array opens_up = decreases(p) != lower.has_value();
    if (opens_up.is_concrete() && all(opens_up).item<bool>()) {
      return {Kind::greater_than, end, {}, rank};
    }
    if (opens_up.is_concrete() && !any(opens_up).item<bool>()) {
      return {Kind::less_than, {}, end, rank};
    }
    return {Kind::interval, where(opens_up, end, -unbounded), where(opens_up, unbounded, end),
            rank};
  }

  detail::Preimage preimage(Parameters p, const Constraint& domain, const Unrounded& y) const {
    Unrounded x{.value = exact_inverse(p, y), .ends = detail::ends_of(domain)};
    x.from_least = log_distance(p, y, x.value, x.ends.least);
    x.to_most = log_distance(p, y, x.value, x.ends.most);
    return {x, exact_log_det(p, x)};
  }

 protected:
  // log |x - end|. Where x is too near to tell, it follows from y's distance and the slope.
  virtual Array log_distance(Parameters p, const Unrounded& y, const Array& x,
                             const Array& end) const {
    const Array distance = abs(x - end);
    return where(distance < 1e-8 * maximum(abs(end), 1.0),
                 y.log_distance(forward(p, end)) - log_det(p, x), log(distance));
  }

 private:
  virtual std::pair<Array, Array> range(Parameters /*p*/) const { return {}; }
  // Asked only of a map whose range lacks an end.
  virtual Array decreases(Parameters /*p*/) const { return false; }
  virtual Array exact_inverse(Parameters p, const Unrounded& y) const {
    return inverse(p, y.value);
  }
  virtual Array exact_log_det(Parameters p, const Unrounded& x) const {
    return log_det(p, x.value);
  }
};

class Affine final : public Monotonic {
  std::string name() const override { return "affine"; }
  Array forward(Parameters p, const Array& x) const override { return p[0] + p[1] * x; }
  Array inverse(Parameters p, const Array& y) const override { return (y - p[0]) / p[1]; }
  Array log_det(Parameters p, const Array& x) const override {
    return broadcast_to(log(abs(p[1])), broadcast_shapes(x.shape(), p[1].shape()));
  }
  // The usual latent scale is an exponential, and needs no test of its sign.
  Array decreases(Parameters p) const override {
    return detail::operands_of(p[1], detail::Op::exp) ? Array(false) : p[1] < 0.0;
  }
  Array log_distance(Parameters p, const Unrounded& y, const Array& x,
                     const Array& end) const override {
    return y.log_distance(forward(p, end)) - log_det(p, x);
  }
};

class Exp final : public Monotonic {
  std::string name() const override { return "exp"; }
  Array forward(Parameters, const Array& x) const override { return exp(x); }
  Array inverse(Parameters, const Array& y) const override { return log(y); }
  Array log_det(Parameters, const Array& x) const override { return x; }
  Array exact_inverse(Parameters, const Unrounded& y) const override { return y.log_distance(0.0); }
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
  Array exact_inverse(Parameters p, const Unrounded& y) const override {
    return where(y.value < 1e-16, y.log_distance(0.0), inverse(p, y.value));
  }
  std::pair<Array, Array> range(Parameters) const override { return {0.0, {}}; }
};

class Power final : public Monotonic {
  std::string name() const override { return "power"; }
  Array forward(Parameters p, const Array& x) const override { return pow(x, p[0]); }
  Array inverse(Parameters p, const Array& y) const override { return pow(y, 1.0 / p[0]); }
  Array log_det(Parameters p, const Array& x) const override {
    return log(abs(p[0])) + xlogy(p[0] - 1.0, x);
  }
  Array exact_inverse(Parameters p, const Unrounded& y) const override {
    return exp(y.log_distance(0.0) / p[0]);
  }
  Array exact_log_det(Parameters p, const Unrounded& x) const override {
    return log(abs(p[0])) + (p[0] - 1.0) * x.log_distance(0.0);
  }
  Array log_distance(Parameters p, const Unrounded& y, const Array& x,
                     const Array& end) const override {
    return where_needed(end == 0.0, y.log_distance(0.0) / p[0],
                        Monotonic::log_distance(p, y, x, end));
  }
  std::pair<Array, Array> range(Parameters p) const override {
    return {Array(), where(p[0] > 0.0, unbounded, 0.0)};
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
  Array exact_inverse(Parameters, const Unrounded& y) const override {
    return y.log_distance(0.0) - y.log_distance(1.0);
  }
  std::pair<Array, Array> range(Parameters) const override { return {0.0, 1.0}; }
};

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
  Array exact_inverse(Parameters p, const Unrounded& y) const override {
    const Array from_lower = y.log_distance(p[0]);
    const Array from_upper = y.log_distance(p[1]);
    return by_bounds(p, from_lower - from_upper, from_lower, from_upper, y.value);
  }
  Array log_det(Parameters p, const Array& x) const override {
    return by_bounds(p, log(p[1] - p[0]) - (softplus(x) + softplus(-x)), x, x, 0.0);
  }
  std::pair<Array, Array> range(Parameters p) const override {
    const Array falls = isinf(p[0]) && !isinf(p[1]);
    return {where_needed(falls, p[1], p[0]), where_needed(falls, p[0], p[1])};
  }

  static Array by_bounds(Parameters p, const Array& both, const Array& only_lower,
                         const Array& only_upper, const Array& neither) {
    const Array no_upper = isinf(p[1]);
    return broadcast_to(where_needed(isinf(p[0]), where_needed(no_upper, neither, only_upper),
                                     where_needed(no_upper, only_lower, both)),
                        both.shape());
  }
};

template <class B>
Transform single(std::vector<Array> parameters = {}) {
  static const auto bijector = std::make_shared<const B>();
  return Transform({{bijector, std::move(parameters)}});
}

}  // namespace

std::optional<detail::Preimage> detail::preimage(const Transform::Step& step,
                                                 const Constraint& domain, const Unrounded& y) {
  const auto* map = dynamic_cast<const Monotonic*>(step.bijector.get());
  if (map == nullptr) return std::nullopt;
  return map->preimage(step.parameters, domain, y);
}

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
