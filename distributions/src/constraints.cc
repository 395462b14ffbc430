#include <tracery/core/ops.h>
#include <tracery/distributions/constraints.h>

#include "core/src/ops/elementwise.h"

namespace tracery {
namespace {

using Kind = Constraint::Kind;

Array is_integer(const Array& x) {
  return x.dtype() == DType::f64 ? floor(x) == x && isfinite(x) : Array(true);
}

Array check_events(const Constraint& set, const Array& x) {
  switch (set.kind()) {
    case Kind::anything:
      return full(x.shape(), true);
    case Kind::real:
      return isfinite(x);
    case Kind::extended_real:
      return !isnan(x);
    case Kind::positive:
      return x > 0.0;
    case Kind::nonnegative:
      return x >= 0.0;
    case Kind::greater_than:
      return x >= set.lower();
    case Kind::less_than:
      return x <= set.upper();
    case Kind::interval:
      return x >= set.lower() && x <= set.upper();
    case Kind::unit_interval:
      return x >= 0.0 && x <= 1.0;
    case Kind::simplex:
      return all(x >= 0.0, -1) && abs(sum(x, -1) - 1.0) < 1e-6;
    case Kind::boolean:
      return x == 0 || x == 1;
    case Kind::nonnegative_integer:
      return x >= 0 && is_integer(x);
  }
  return {};
}

std::string bound(const Array& value, const char* otherwise) {
  if (!value.has_value() || !value.is_concrete()) return otherwise;
  const Array distinct = detail::without_repeats(value);
  return distinct.size() == 1 ? detail::text(distinct.item()) : otherwise;
}

Array real_or_none(const Array& bound) {
  return bound.has_value() ? detail::as_real(bound) : bound;
}

std::optional<Array> if_present(const Array& bound) {
  return bound.has_value() ? std::optional(bound) : std::nullopt;
}

}  // namespace

Constraint::Constraint(Kind kind, const Array& lower, const Array& upper, int independent_axes)
    : kind_(kind),
      independent_axes_(independent_axes),
      lower_(real_or_none(lower)),
      upper_(real_or_none(upper)) {}

int Constraint::event_rank() const { return independent_axes_ + (kind_ == Kind::simplex ? 1 : 0); }

bool Constraint::is_discrete() const {
  return kind_ == Kind::boolean || kind_ == Kind::nonnegative_integer;
}

Array Constraint::check(const Operand& value) const {
  if (value.rank() < event_rank()) {
    detail::fail("a value that is ", to_string(*this), " needs ", event_rank(),
                 " axes, but the shape is ", value.shape());
  }
  const Array inside = check_events(*this, value);
  if (independent_axes_ == 0) return inside;
  return all(inside, Axes::last(independent_axes_));
}

std::string to_string(const Constraint& constraint) {
  const std::string lower = bound(constraint.lower(), "its lower bound");
  const std::string upper = bound(constraint.upper(), "its upper bound");
  switch (constraint.kind()) {
    case Kind::anything:
      return "anything";
    case Kind::real:
      return "a finite number";
    case Kind::extended_real:
      return "a number";
    case Kind::positive:
      return "positive";
    case Kind::nonnegative:
      return "at least 0";
    case Kind::greater_than:
      return "at least " + lower;
    case Kind::less_than:
      return "at most " + upper;
    case Kind::interval:
      return "between " + lower + " and " + upper;
    case Kind::unit_interval:
      return "between 0 and 1";
    case Kind::simplex:
      return "a simplex (entries of at least 0 that sum to 1)";
    case Kind::boolean:
      return "0 or 1";
    case Kind::nonnegative_integer:
      return "an integer of at least 0";
  }
  return {};
}

namespace constraints {

Constraint greater_than(const Operand& lower) { return {Kind::greater_than, lower, {}}; }
Constraint less_than(const Operand& upper) { return {Kind::less_than, {}, upper}; }
Constraint interval(const Operand& lower, const Operand& upper) {
  return {Kind::interval, lower, upper};
}

Constraint independent(const Constraint& base, int axes) {
  if (axes < 0) detail::fail("independent: the number of axes is ", axes);
  return {base.kind(), base.lower(), base.upper(), base.independent_axes() + axes};
}

}  // namespace constraints

std::ostream& detail::operator<<(std::ostream& out, const ConstraintLayout& layout) {
  return out << to_string(Constraint(layout.kind));
}

using ConstraintNode = tree::Node<Constraint>;

std::pair<ConstraintNode::Children, ConstraintNode::Aux> ConstraintNode::flatten(
    const Constraint& constraint) {
  return {{if_present(constraint.lower()), if_present(constraint.upper())},
          {constraint.kind(), constraint.independent_axes()}};
}

Constraint ConstraintNode::unflatten(const Aux& layout, const Children& bounds) {
  return {layout.kind, std::get<0>(bounds).value_or(Array()), std::get<1>(bounds).value_or(Array()),
          layout.independent_axes};
}

std::vector<tree::Key> ConstraintNode::keys(const Aux& /*layout*/) {
  return {Key::attribute("lower"), Key::attribute("upper")};
}

}  // namespace tracery
