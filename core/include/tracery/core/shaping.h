// Making arrays, and rearranging or picking their elements. A negative axis counts from the end.
#pragma once

#include <tracery/core/array.h>

#include <optional>
#include <vector>

namespace tracery {

Array full(const Shape& shape, const Operand& value);
Array zeros(const Shape& shape, DType dtype = DType::f64, Location where = Location::current());
Array ones(const Shape& shape, DType dtype = DType::f64, Location where = Location::current());
Array zeros_like(const Operand& x);
Array ones_like(const Operand& x);
Array arange(detail::Position stop);
Array arange(detail::Position start, detail::Position stop, detail::Position step = 1);
Array eye(detail::Position size);

Array broadcast_to(const Operand& x, const Shape& shape);
Array reshape(const Operand& x, const Shape& shape);  // one extent may be -1
Array expand_dims(const Operand& x, int axis);
Array squeeze(const Operand& x, int axis);
Array transpose(const Operand& x);  // reverses the axes
Array transpose(const Operand& x, const Shape& axes);
Array swapaxes(const Operand& x, int first, int second);
Array moveaxis(const Operand& x, int source, int destination);
Array concatenate(const std::vector<Array>& parts, int axis = 0, Location = Location::current());
Array stack(const std::vector<Array>& parts, int axis = 0, Location = Location::current());

// Python's start:stop:step, except that bounds past the ends are errors.
struct Slice {
  std::optional<std::int64_t> start{};
  std::optional<std::int64_t> stop{};
  std::int64_t step = 1;
  int axis = 0;
};
Array slice(const Operand& x, const Slice& range);
Array flip(const Operand& x, int axis = 0);

// An index outside 0 <= index < size is an error, also in compiled code.
Array take(const Operand& x, const Operand& indices, int axis = 0);
// `base` with updates[i] added to row indices[i].
Array scatter_add(const Operand& base, const Operand& indices, const Operand& updates);

}  // namespace tracery
