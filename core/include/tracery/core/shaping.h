// Making arrays, and rearranging or picking their elements. A negative axis counts from the end.
#pragma once

#include <tracery/core/array.h>

#include <optional>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

Array full(const Shape& shape, const Operand& value);
Array zeros(const Shape& shape, DType dtype = DType::f64, Location where = Location::current());
Array ones(const Shape& shape, DType dtype = DType::f64, Location where = Location::current());
Array zeros_like(const Operand& x);
Array ones_like(const Operand& x);
Array arange(detail::Position stop);
Array arange(detail::Position start, detail::Position stop, detail::Position step = 1);
Array eye(detail::Position size);
Array linspace(const Operand& start, const Operand& stop, detail::Position count);
Array one_hot(const Operand& indices, detail::Position size);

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

Array repeat(const Operand& x, detail::Position count, int axis = 0);  // each entry in turn
Array tile(const Operand& x, detail::Position count, int axis = 0);    // the whole array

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
// One entry of each row along `axis`, or several; the other axes of x and `indices` broadcast.
Array take_along_axis(const Operand& x, const Operand& indices, int axis = -1);
// `base` with row indices[i] replaced by updates[i]; by their mean if an index repeats.
Array scatter(const Operand& base, const Operand& indices, const Operand& updates);
// `base` with updates[i] added to row indices[i].
Array scatter_add(const Operand& base, const Operand& indices, const Operand& updates);

// Row k is the sum of the rows of `data` whose segment is k.
Array segment_sum(const Operand& data, const Operand& segments, detail::Position count);
// Likewise. A segment without rows gives minus infinity.
Array segment_max(const Operand& data, const Operand& segments, detail::Position count);
Array segment_logsumexp(const Operand& data, const Operand& segments, detail::Position count);

}  // namespace tracery
#pragma GCC visibility pop
