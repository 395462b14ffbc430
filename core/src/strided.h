// The one n-dimensional loop that the interpreter's kernels share.
#pragma once

#include <tracery/core/shape.h>

#include <array>

namespace tracery::detail::inline core {

// Calls body(offsets) for each element of `shape` in row-major order, where offsets[k] is the
// element's position under strides[k].
template <std::size_t Count, class Body>
void for_each_element(const Shape& shape, const std::array<Shape, Count>& strides, Body body) {
  std::array<std::int64_t, Count> row{};
  if (shape.empty()) return body(row);
  if (shape.elements() == 0) return;
  const int inner = shape.rank() - 1;
  std::array<std::int64_t, Shape::max_rank> index{};
  for (int axis = 0; axis >= 0;) {
    auto offsets = row;
    for (std::int64_t i = 0; i < shape[inner]; ++i) {
      body(offsets);
      for (std::size_t k = 0; k < Count; ++k) offsets[k] += strides[k][inner];
    }
    for (axis = inner - 1; axis >= 0; --axis) {
      const bool wraps = ++index[axis] == shape[axis];
      const std::int64_t steps = wraps ? 1 - shape[axis] : 1;
      for (std::size_t k = 0; k < Count; ++k) row[k] += steps * strides[k][axis];
      if (!wraps) break;
      index[axis] = 0;
    }
  }
}

}  // namespace tracery::detail::inline core
