#include "validity.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "core/origin.h"
#include "core/storage.h"
#include "core/table_column.h"
#include "distributions/structure.h"

namespace tracery::detail::inline distributions {
namespace {

bool known_true(const Array& flags) {
  if (!flags.is_concrete()) return false;
  const Array distinct = without_repeats(flags);
  return std::ranges::find(distinct.integers(), 0) == distinct.integers().end();
}

// The commonest parameters pass without any array being made.
bool plainly_within(const Constraint& constraint, const Array& value) {
  if (value.rank() != 0 || value.dtype() != DType::f64) return false;
  const double number = value.reals()[0];
  return std::isfinite(number) && (constraint.kind() == Constraint::Kind::real ||
                                   (constraint.kind() == Constraint::Kind::positive && number > 0));
}

Shape first_true(const Array& flags) {
  std::int64_t flat = std::ranges::find(flags.integers(), 1) - flags.integers().begin();
  Shape position = flags.shape();
  for (int axis = flags.rank() - 1; axis >= 0; --axis) {
    position[axis] = flat % flags.shape()[axis];
    flat /= flags.shape()[axis];
  }
  return position;
}

// The flags that are false although the mask is true, or no value if none is known to be.
Array faults(const Array& fine, const Array& mask) {
  if (!fine.is_concrete() || known_true(fine) || !mask.is_concrete()) return {};
  const Array exposed = !fine && mask;
  return any(exposed).item<bool>() ? exposed : Array();
}

// The event of `value` at a position in a batch that it broadcasts to, and its index in `value`.
std::pair<Array, Shape> event_at(Array value, int event_rank, const Shape& position) {
  Shape index = position.last(value.rank() - event_rank);
  for (int axis = 0; axis < index.rank(); ++axis) {
    index[axis] = std::min(index[axis], value.shape()[0] - 1);
    value = value[index[axis]];
  }
  return {value, index};
}

std::string subscript(Shape index) {
  for (int axis = 0; axis < index.rank() && is_in_stan(); ++axis) ++index[axis];
  return index.empty() ? "" : to_string(index);
}

}  // namespace

std::string first_position(const Array& flags) { return subscript(first_true(flags)); }

Array staged_check(const Constraint& constraint, const Array& value) {
  using Kind = Constraint::Kind;
  if (constraint.kind() == Kind::real || constraint.kind() == Kind::extended_real) return true;
  const Array fine =
      value.is_concrete() ? constraint.check(value) : check_without_factoring(constraint, value);
  return known_true(fine) ? Array(true) : fine;
}

Array has_valid_parameters(const Distribution& distribution) {
  const Family& family = *distribution.family();
  Array valid = true;
  for (std::size_t k = 0; k < family.parameters().size(); ++k) {
    valid = valid && staged_check(family.parameters()[k].constraint, distribution.parameters()[k]);
  }
  for (const Requirement& requirement : family.requirements(distribution.parameters())) {
    if (!known_true(requirement.holds)) valid = valid && requirement.holds;
  }
  return valid;
}

Array is_possible(const Distribution& distribution, const Array& value) {
  const Constraint support = distribution.support();
  Array possible = staged_check(support, value);
  // Infinite entries of a vector would cancel each other in its density.
  if (support.kind() == Constraint::Kind::real && support.event_rank() > 0 && value.is_concrete()) {
    const Array bounded = all(!isinf(value), Axes::last(support.event_rank()));
    if (!known_true(bounded)) possible = bounded;
  }
  for (const Requirement& requirement :
       distribution.family()->value_requirements(distribution.parameters(), value)) {
    if (!known_true(requirement.holds)) possible = possible && requirement.holds;
  }
  return possible;
}

void check_within(const Constraint& constraint, const Array& value, const Array& mask,
                  const std::string& what) {
  if (!value.is_concrete()) return;
  Array fine = constraint.check(value);
  // Whatever symbolic bounds turn out to be, NaN is not between them.
  if (!fine.is_concrete()) fine = all(!isnan(value), Axes::last(constraint.event_rank()));
  const Array bad = faults(fine, mask);
  if (!bad.has_value()) return;
  const auto [event, index] = event_at(value, constraint.event_rank(), first_true(bad));
  fail(what, subscript(index), " is ", event, ", but must be ", to_string(constraint),
       any(isnan(event)).item<bool>()
           ? cite_gaps(value, index) +
                 (is_in_stan() ? "" : "; for missing data, use obs_mask or Mask")
           : "");
}

void check_observation(const Distribution& distribution, const Array& value, const Array& mask) {
  if (const auto inner = unmasked(distribution, mask)) {
    check_observation(inner->base, value, inner->mask);
    return;
  }
  check_within(distribution.support(), value, mask, "the observation");
  if (!value.is_concrete()) return;
  for (const Requirement& requirement :
       distribution.family()->value_requirements(distribution.parameters(), value)) {
    const Array bad = faults(requirement.holds, mask);
    if (!bad.has_value()) continue;
    const auto [event, index] = event_at(value, distribution.event_shape().rank(), first_true(bad));
    fail("the observation", subscript(index), " is ", event, ", but ", requirement.description);
  }
}

void check_parameters(const Distribution& distribution, const Array& mask) {
  if (const auto inner = unmasked(distribution, mask)) {
    check_parameters(inner->base, inner->mask);
    return;
  }
  const Family& family = *distribution.family();
  const std::vector<Array>& values = distribution.parameters();
  for (std::size_t k = 0; k < values.size(); ++k) {
    const Parameter& parameter = family.parameters()[k];
    if (!values[k].is_concrete() || plainly_within(parameter.constraint, values[k])) continue;
    check_within(parameter.constraint, values[k], mask, family.name() + ": " + parameter.name);
  }
  for (const Requirement& requirement : family.requirements(values)) {
    const Array bad = faults(requirement.holds, mask);
    if (!bad.has_value()) continue;
    std::string found;
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Parameter& parameter = family.parameters()[k];
      const int event_rank = parameter.constraint.event_rank();
      if (!values[k].is_concrete() || values[k].rank() - event_rank > bad.rank()) continue;
      const auto [event, index] = event_at(values[k], event_rank, first_true(bad));
      found += text(found.empty() ? "" : ", ", parameter.name, subscript(index), " is ", event);
    }
    fail(family.name(), ": ", requirement.description, ", but ", found);
  }
}

}  // namespace tracery::detail::inline distributions
