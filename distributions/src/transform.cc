// Chains of bijectors, and the chain that leads onto each constraint.
#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <limits>

#include "bijectors.h"
#include "circle.h"
#include "core/internal_ops.h"

namespace tracery {
namespace {

Shape image_shape(const Bijector& bijector, const Shape& x) {
  if (x.rank() < bijector.event_rank()) {
    detail::fail(bijector.name(), ": needs at least ", bijector.event_rank(),
                 " axes, but the shape is ", x);
  }
  return bijector.forward_shape(x);
}

// An exponential from one bound, unless that is known to be infinite somewhere.
Transform away_from(const Array& bound, double direction) {
  if (!bound.is_concrete() || all(isfinite(bound)).item<bool>()) {
    return transforms::exp().then(transforms::affine(bound, direction));
  }
  const double end = direction * std::numeric_limits<double>::infinity();
  return direction > 0 ? transforms::interval(bound, end) : transforms::interval(end, bound);
}

}  // namespace

Array Transform::operator()(const Operand& x) const {
  forward_shape(x.shape());  // refuses a shape that does not fit
  Array y = detail::as_real(x);
  for (const auto& [bijector, parameters] : steps_) y = bijector->forward(parameters, y);
  return y;
}

Array Transform::inverse(const Operand& y) const {
  inverse_shape(y.shape());
  Array x = detail::as_real(y);
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    x = step->bijector->inverse(step->parameters, x);
  }
  return x;
}

Array Transform::log_det(const Operand& x) const {
  forward_shape(x.shape());
  Array at = detail::as_real(x);
  int event_axes = event_rank();
  Array total = zeros(x.shape().drop_last(event_axes));
  for (const auto& [bijector, parameters] : steps_) {
    const Array term = bijector->log_det(parameters, at);
    total += sum(term, Axes::last(event_axes - bijector->event_rank()));
    event_axes += bijector->forward_shape(at.shape()).rank() - at.rank();
    at = bijector->forward(parameters, at);
  }
  return total;
}

Transform Transform::then(const Transform& next) const {
  return Transform(detail::joined(steps_, next.steps_));
}

int Transform::event_rank() const {
  int rank = 0;
  int added = 0;  // by the steps so far
  for (const Step& step : steps_) {
    const int own = step.bijector->event_rank();
    rank = std::max(rank, own - added);
    added += step.bijector->forward_shape(Shape().padded(own)).rank() - own;
  }
  return rank;
}

Shape Transform::forward_shape(const Shape& x) const {
  Shape shape = x;
  for (const Step& step : steps_) shape = image_shape(*step.bijector, shape);
  return shape;
}

Shape Transform::inverse_shape(const Shape& y) const {
  Shape shape = y;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    shape = step->bijector->inverse_shape(shape);
  }
  return shape;
}

Constraint Transform::codomain(const Constraint& domain) const {
  Constraint set = domain;
  for (const auto& [bijector, parameters] : steps_) set = bijector->codomain(parameters, set);
  return set;
}

Transform biject_to(const Constraint& constraint) {
  using Kind = Constraint::Kind;
  const Array& lower = constraint.lower();
  const Array& upper = constraint.upper();
  switch (constraint.kind()) {
    case Kind::anything:
    case Kind::real:
    case Kind::extended_real:
      return {};
    case Kind::positive:
    case Kind::nonnegative:
      return transforms::exp();
    case Kind::greater_than:
      return away_from(lower, 1);
    case Kind::less_than:
      return away_from(upper, -1);
    case Kind::interval:
      return transforms::interval(lower, upper);
    case Kind::circular:
      return detail::onto_circle(lower, upper);
    case Kind::unit_interval:
      return transforms::sigmoid();
    case Kind::simplex:
      return transforms::stick_breaking();
    case Kind::ordered_vector:
      return transforms::ordered();
    case Kind::positive_ordered_vector:
      return transforms::positive_ordered();
    case Kind::zero_sum:
      return transforms::zero_sum(constraint.zero_sum_axes());
    case Kind::zero_sum_groups:
      return detail::onto_zero_sums(constraint.groups());
    case Kind::lower_cholesky:
      return transforms::lower_cholesky();
    case Kind::corr_cholesky:
      return transforms::corr_cholesky();
    case Kind::positive_definite:
      return transforms::positive_definite();
    case Kind::corr_matrix:
      return transforms::corr_matrix();
    case Kind::boolean:
    case Kind::integer:
    case Kind::integer_greater_than:
    case Kind::integer_interval:
    case Kind::nonnegative_integer:
      break;
  }
  detail::fail("biject_to: a value that is ", to_string(constraint),
               " is discrete, so nothing maps real numbers onto it");
}

}  // namespace tracery
