#include "jax/rules.h"

#include <tracery/core/shaping.h>

#include <algorithm>

namespace tracery::detail::inline exchange::jax {

const Type& result_of(const NamedCall& call) {
  require(call.result_types.size() == 1, "it has one result, not ", call.result_types.size());
  return call.result_types[0];
}

void expect_result(const NamedCall& call, const Shape& shape) {
  const Type& declared = result_of(call);
  require(declared.shape == shape, "it gives shape ", shape, ", but the file says ", declared);
}

std::int64_t count_in(const NamedCall& call, std::string_view name, std::int64_t most) {
  const std::int64_t count = call.integer(name);
  require(count >= 0 && count <= most, name, " is ", count, ", but must be from 0 to ", most);
  return count;
}

int axis_in(const NamedCall& call, std::string_view name, int rank) {
  return static_cast<int>(count_in(call, name, rank - 1));
}

Shape axes_in(const NamedCall& call, std::string_view name, int rank) {
  const Shape axes = call.integers(name);
  for (const std::int64_t axis : axes) {
    require(axis >= 0 && axis < rank && std::ranges::count(axes, axis) == 1, name, " is ", axes,
            ", but must hold distinct axes below ", rank);
  }
  return axes;
}

Shape sizes_in(const NamedCall& call, std::string_view name, const Shape& limits) {
  const Shape sizes = call.integers(name);
  const auto within = [](std::int64_t size, std::int64_t most) {
    return size >= 0 && size <= most;
  };
  require(std::ranges::equal(sizes, limits, within), name, " is ", sizes, ", which does not fit ",
          limits);
  return sizes;
}

Shape other_axes(const Shape& axes, int rank) {
  Shape others;
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) others.push_back(axis);
  }
  return others;
}

Shape extents_at(const Shape& shape, const Shape& axes) {
  Shape extents;
  for (const std::int64_t axis : axes) extents.push_back(shape[axis]);
  return extents;
}

Array transpose_back(const Array& x, const Shape& axes) {
  Shape inverse = axes;
  for (int axis = 0; axis < axes.rank(); ++axis) inverse[axes[axis]] = axis;
  return transpose(x, inverse);
}

}  // namespace tracery::detail::inline exchange::jax
