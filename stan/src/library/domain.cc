#include "library/domain.h"

#include <map>

#include "core/origin.h"
#include "library/coordinates.h"
#include "library/value.h"

namespace tracery::detail::inline stan {
namespace {

// For each element of the array, or for each entry if it only has bounds.
Array meets(const Domain& domain, const Array& value) {
  const std::string& type = domain.type;
  if (type == "unit_vector") return abs(sum(square(value), -1) - 1.0) < 1e-6;
  if (type == "row_stochastic_matrix") return all(constraints::simplex.check(value), -1);
  if (type == "column_stochastic_matrix")
    return all(constraints::simplex.check(matrix_transpose(value)), -1);
  if (type == "cholesky_factor_cov") {
    const Array top = slice(value, {.stop = value.shape().back(), .axis = -2});
    return constraints::lower_cholesky.check(top);
  }
  const Constraint set = domain.constraint();
  return set.kind() == Constraint::Kind::real ? Array(true) : set.check(value);
}

}  // namespace

std::string entry_name(const std::string& name, const Shape& shape, std::int64_t position) {
  Shape indices = shape;
  for (int axis = shape.rank() - 1; axis >= 0; position /= shape[axis--])
    indices[axis] = position % shape[axis] + 1;
  return shape.empty() ? name : text(name, indices);
}

Constraint Domain::constraint() const {
  static const std::map<std::string, Constraint> sets{
      {"simplex", constraints::simplex},
      {"ordered", constraints::ordered_vector},
      {"positive_ordered", constraints::positive_ordered_vector},
      {"sum_to_zero_vector", constraints::zero_sum(1)},
      {"sum_to_zero_matrix", constraints::zero_sum(2)},
      {"cov_matrix", constraints::positive_definite},
      {"corr_matrix", constraints::corr_matrix},
      {"cholesky_factor_corr", constraints::corr_cholesky}};
  if (const auto set = sets.find(type); set != sets.end() && shape.elements() > 0)
    return set->second;
  if (lower.has_value() && upper.has_value()) return constraints::interval(lower, upper);
  if (lower.has_value()) return constraints::greater_than(lower);
  return upper.has_value() ? constraints::less_than(upper) : constraints::real;
}

void Domain::check_sizes() const {
  for (const Array* bound : {&lower, &upper, &offset, &multiplier}) {
    if (!bound->has_value() || bound->shape() == shape.last(bound->rank())) continue;
    fail("'", name, "' is of size ", shape, ", but its constraint is of size ", bound->shape());
  }
  if (type == "cholesky_factor_cov" && shape.last(2)[0] < shape.back()) {
    fail("a Cholesky factor needs at least as many rows as columns");
  }
}

Array Domain::contains(const Array& value) const {
  if (value.size() == 0) return true;
  const Array fine = meets(*this, value);
  if (!fine.is_concrete() || known_true(fine)) return all(fine);
  const auto first = argmin(reshape(fine, {-1})).item<std::int64_t>();
  const std::string entry = entry_name(name, fine.shape(), first);
  if (fine.rank() < value.rank()) {
    fail(entry, " is not a valid ", type, ": it is ",
         reshape(value, Shape{-1} + shape.drop_first(fine.rank()))[first]);
  }
  const auto at = [&](const Array& x) {
    return reshape(broadcast_to(x, shape), {-1})[first].item();
  };
  const bool is_low = lower.has_value() && !(at(value) >= at(lower));
  fail(entry, " is ", at(value), ", but must be at ", is_low ? "least " : "most ",
       at(is_low ? lower : upper));
}

Transform Domain::transform() const {
  if (offset.has_value() || multiplier.has_value()) {
    return transforms::affine(offset.has_value() ? offset : 0.0,
                              multiplier.has_value() ? multiplier : 1.0);
  }
  const std::optional<Transform> own =
      shape.elements() == 0 ? std::nullopt : stan_transform(type, shape.last(element.rank()));
  return own ? *own : biject_to(constraint());
}

Transform Domain::coordinates() const {
  const bool has_columns =
      type == "matrix" || type == "sum_to_zero_matrix" || type.ends_with("stochastic_matrix");
  return has_columns ? by_columns().then(transform()) : transform();
}

}  // namespace tracery::detail::inline stan
