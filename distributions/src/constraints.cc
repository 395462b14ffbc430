#include <tracery/core/ops.h>
#include <tracery/distributions/constraints.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "validity.h"

namespace tracery {
namespace {

using Kind = Constraint::Kind;

// How far a sum may be off, which leaves room for data that were printed with few digits.
constexpr double tolerance = 1e-6;

Array is_integer(const Array& x) {
  return x.dtype() == DType::f64 ? floor(x) == x && isfinite(x) : Array(true);
}

// Each entry is at least `share` of the one before.
Array ascends(const Array& x, double share) {
  if (x.shape().back() < 2) return all(!isnan(x), -1);
  return all(slice(x, {.start = 1, .axis = -1}) >= share * slice(x, {.stop = -1, .axis = -1}), -1);
}

Array sums_to_zero(const Array& x, int axes) {
  const Array slack = tolerance * max(abs(x), Axes::last(axes), true);
  Array fine = isfinite(slack);
  for (int axis = -axes; axis < 0; ++axis) {
    fine = fine && all(abs(sum(x, axis, true)) <= slack, Axes::last(axes), true);
  }
  return reshape(fine, x.shape().drop_last(axes));
}

Array sums_to_zero_within(const Array& x, const Array& groups) {
  if (x.shape().back() != groups.size())
    detail::fail("a value of shape ", x.shape(), " does not fit the ", groups.size(),
                 " entries of its groups");
  const Array totals =
      segment_sum(moveaxis(x, -1, 0), groups + 1, max(groups).item<std::int64_t>() + 2);
  const Array slack = tolerance * max(abs(x), -1);
  return all(abs(totals.slice(1, totals.shape()[0])) <= slack, 0) && isfinite(slack);
}

Array is_lower_factor(const Array& x) {
  return all(triu(x, 1) == 0.0 && isfinite(x), {-2, -1}) && all(diagonal(x) > 0.0, -1);
}

Array are_ones(const Array& x) { return all(abs(x - 1.0) < tolerance, -1); }

// All that makes a matrix positive definite, short of factoring it.
Array looks_definite(const Array& x) {
  const Array scales = sqrt(diagonal(x));
  return all(abs(x - matrix_transpose(x)) <= outer(tolerance * scales, scales), {-2, -1}) &&
         all(scales > 0.0, -1);
}

bool needs_factoring(Kind kind) {
  return kind == Kind::positive_definite || kind == Kind::corr_matrix;
}

bool is_of_matrices(Kind kind) {
  return needs_factoring(kind) || kind == Kind::lower_cholesky || kind == Kind::corr_cholesky;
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
    case Kind::circular:
      return x >= set.lower() && x <= set.upper();
    case Kind::unit_interval:
      return x >= 0.0 && x <= 1.0;
    case Kind::simplex:
      return all(x >= 0.0, -1) && abs(sum(x, -1) - 1.0) < tolerance;
    case Kind::ordered_vector:
      return ascends(x, 1);
    case Kind::positive_ordered_vector:  // in its last digits, exp need not be monotonic
      return all(x >= 0.0, -1) && ascends(x, 1 - 1e-14);
    case Kind::zero_sum:
      return sums_to_zero(x, set.zero_sum_axes());
    case Kind::zero_sum_groups:
      return sums_to_zero_within(x, array(set.groups()));
    case Kind::lower_cholesky:
      return is_lower_factor(x);
    case Kind::corr_cholesky:
      return is_lower_factor(x) && are_ones(sum(square(x), -1));
    case Kind::positive_definite:
      return looks_definite(x);
    case Kind::corr_matrix:
      return looks_definite(x) && are_ones(diagonal(x));
    case Kind::boolean:
      return x == 0 || x == 1;
    case Kind::nonnegative_integer:
      return x >= 0 && is_integer(x);
    case Kind::integer:
      return broadcast_to(is_integer(x), x.shape());
    case Kind::integer_greater_than:
      return x >= set.lower() && is_integer(x);
    case Kind::integer_interval:
      return x >= set.lower() && x <= set.upper() && is_integer(x);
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

Constraint::Constraint(Kind kind, const Array& lower, const Array& upper, int independent_axes,
                       int zero_sum_axes, std::vector<std::int64_t> groups)
    : kind_(kind),
      independent_axes_(independent_axes),
      zero_sum_axes_(zero_sum_axes),
      lower_(real_or_none(lower)),
      upper_(real_or_none(upper)) {
  if (kind != Kind::zero_sum_groups) return;
  const Shape size{groups.size()};
  if (groups.empty() || std::ranges::min(groups) < -1 || std::ranges::max(groups) >= size[0])
    detail::fail(
        "zero_sum_within: needs a vector of groups that count from 0, with -1 for a free entry");
  groups_ = Array(std::move(groups), size);
}

std::vector<std::int64_t> Constraint::groups() const {
  if (!groups_.has_value()) return {};
  return {groups_.integers().begin(), groups_.integers().end()};
}

int Constraint::event_rank() const {
  if (kind_ == Kind::zero_sum) return independent_axes_ + zero_sum_axes_;
  if (is_of_matrices(kind_)) return independent_axes_ + 2;
  const bool of_vectors = kind_ == Kind::simplex || kind_ == Kind::ordered_vector ||
                          kind_ == Kind::positive_ordered_vector || kind_ == Kind::zero_sum_groups;
  return independent_axes_ + (of_vectors ? 1 : 0);
}

bool Constraint::is_discrete() const {
  return kind_ == Kind::boolean || kind_ == Kind::integer || kind_ == Kind::nonnegative_integer ||
         kind_ == Kind::integer_greater_than || kind_ == Kind::integer_interval;
}

Array Constraint::check(const Operand& value) const {
  Array inside = detail::check_without_factoring(*this, value);
  if (!needs_factoring(kind_)) return inside;
  return inside && all(diagonal(cholesky(value)) > 0.0, Axes::last(independent_axes_ + 1));
}

Array detail::check_without_factoring(const Constraint& constraint, const Array& value) {
  if (value.rank() < constraint.event_rank()) {
    fail("a value that is ", to_string(constraint), " needs ", constraint.event_rank(),
         " axes, but the shape is ", value.shape());
  }
  if (is_of_matrices(constraint.kind()) && value.shape().last(2)[0] != value.shape().back()) {
    fail("a value that is ", to_string(constraint), " must be square, but the shape is ",
         value.shape());
  }
  Array inside = check_events(constraint, value);
  if (constraint.independent_axes() == 0) return inside;
  return all(inside, Axes::last(constraint.independent_axes()));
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
    case Kind::circular:
      return "between " + lower + " and " + upper;
    case Kind::unit_interval:
      return "between 0 and 1";
    case Kind::simplex:
      return "a simplex (entries of at least 0 that sum to 1)";
    case Kind::ordered_vector:
      return "a vector in ascending order";
    case Kind::positive_ordered_vector:
      return "a vector of positive numbers in ascending order";
    case Kind::zero_sum:
      if (constraint.zero_sum_axes() == 1) return "a vector that sums to 0";
      return detail::text("an array that sums to 0 along each of its last ",
                          constraint.zero_sum_axes(), " axes");
    case Kind::zero_sum_groups:
      return "a vector that sums to 0 within each group";
    case Kind::lower_cholesky:
      return "a lower triangular matrix with a positive diagonal";
    case Kind::corr_cholesky:
      return "the Cholesky factor of a correlation matrix (lower triangular, with a positive "
             "diagonal and rows of length 1)";
    case Kind::positive_definite:
      return "a symmetric positive definite matrix";
    case Kind::corr_matrix:
      return "a correlation matrix (symmetric and positive definite, with a diagonal of ones)";
    case Kind::boolean:
      return "0 or 1";
    case Kind::integer:
      return "an integer";
    case Kind::integer_greater_than:
      return "an integer of at least " + lower;
    case Kind::integer_interval:
      return "an integer between " + lower + " and " + upper;
    case Kind::nonnegative_integer:
      return constraint.event_rank() == 0 ? "an integer of at least 0" : "integers of at least 0";
  }
  return {};
}

namespace constraints {

Constraint greater_than(const Operand& lower) { return {Kind::greater_than, lower, {}}; }
Constraint less_than(const Operand& upper) { return {Kind::less_than, {}, upper}; }
Constraint interval(const Operand& lower, const Operand& upper) {
  return {Kind::interval, lower, upper};
}
Constraint circular(const Operand& lower, const Operand& upper) {
  return {Kind::circular, lower, upper};
}

Constraint integer_greater_than(const Operand& lower) {
  return {Kind::integer_greater_than, lower, {}};
}
Constraint integer_interval(const Operand& lower, const Operand& upper) {
  return {Kind::integer_interval, lower, upper};
}

Constraint zero_sum(int axes) {
  if (axes < 1) detail::fail("zero_sum: the number of axes is ", axes, ", but must be at least 1");
  return {Kind::zero_sum, {}, {}, 0, axes};
}

Constraint zero_sum_within(const Operand& groups) {
  if (groups.rank() != 1 || !groups.is_concrete() || groups.dtype() != DType::i64)
    detail::fail("zero_sum_within: the groups must be a vector of integer data");
  return {
      Kind::zero_sum_groups, {}, {}, 0, 1, {groups.integers().begin(), groups.integers().end()}};
}

Constraint independent(const Constraint& base, int axes) {
  if (axes < 0) detail::fail("independent: the number of axes is ", axes);
  return {base.kind(),          base.lower(), base.upper(), base.independent_axes() + axes,
          base.zero_sum_axes(), base.groups()};
}

}  // namespace constraints

std::ostream& detail::operator<<(std::ostream& out, const ConstraintLayout& layout) {
  return out << to_string(Constraint(layout.kind, {}, {}, layout.independent_axes,
                                     layout.zero_sum_axes, layout.groups));
}

using ConstraintNode = tree::Node<Constraint>;

std::pair<ConstraintNode::Children, ConstraintNode::Aux> ConstraintNode::flatten(
    const Constraint& constraint) {
  return {{if_present(constraint.lower()), if_present(constraint.upper())},
          {constraint.kind(), constraint.independent_axes(), constraint.zero_sum_axes(),
           constraint.groups()}};
}

Constraint ConstraintNode::unflatten(const Aux& layout, const Children& bounds) {
  return {layout.kind,
          std::get<0>(bounds).value_or(Array()),
          std::get<1>(bounds).value_or(Array()),
          layout.independent_axes,
          layout.zero_sum_axes,
          layout.groups};
}

std::vector<tree::Key> ConstraintNode::keys(const Aux& /*layout*/) {
  return {Key::attribute("lower"), Key::attribute("upper")};
}

}  // namespace tracery
