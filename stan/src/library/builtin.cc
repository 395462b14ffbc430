#include "library/builtin.h"

#include "core/origin.h"

namespace tracery::detail::inline stan {

std::int64_t Arguments::size(std::size_t i) const {
  const std::int64_t number = context.uniform(values[i].array);
  if (number < 0) fail("a size must be at least 0, but is ", number);
  return number;
}

Array Arguments::unpadded(const Array& x, double fill) const {
  for (const Value& value : values) {
    if (value.length.has_value())
      return where(context.inside(value, x), x, astype(fill, x.dtype()));
  }
  return x;
}

const Library& library() {
  static const Library table = [] {
    Library all;
    for (const auto add :
         {add_operators, add_scalar_functions, add_reductions, add_containers, add_matrix_functions,
          add_covariances, add_markov_models, add_densities, add_transforms}) {
      add(all);
    }
    return all;
  }();
  return table;
}

Builtin elementwise(std::string forms, std::function<Array(std::span<const Array>)> function) {
  const auto apply = [function = std::move(function)](const Arguments& x) {
    const int rank = x.call.type.rank();
    const Value* container = nullptr;
    absl::InlinedVector<Array, 3> arrays;
    for (const Value& value : x.values) {
      if (value.rank > 0 && container != nullptr) require_same_shape(*container, value);
      if (value.rank > 0) container = &value;
      arrays.push_back(value.widened(rank));
    }
    return function(arrays);
  };
  return {std::move(forms), apply, Padding::passed_on};
}

}  // namespace tracery::detail::inline stan
