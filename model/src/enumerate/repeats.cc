#include "enumerate/repeats.h"

#include <tracery/core/shaping.h>

#include "core/internal_ops.h"
#include "core/staging.h"

namespace tracery::detail::inline model {
namespace {

// The extents of `small`, which broadcasts to `from`, once that has become `to`. Nothing unless
// just axes of length one come and go.
std::optional<Shape> regrouped(const Shape& small, const Shape& from, const Shape& to) {
  Shape result = to;
  int source = 0;
  for (int axis = 0; axis < to.rank(); ++axis) {
    if (to[axis] == 1) continue;
    while (from[source] == 1) ++source;
    if (from[source] != to[axis]) return std::nullopt;
    result[axis] = small[source++];
  }
  return result;
}

Array window_of(const Array& x, attr::Window window) {
  auto& [axis, start, step, count] = window;
  const bool is_run = step == 1;
  Array small = compact(x);
  if (small.shape()[axis] == 1 || (is_run && count == x.shape()[axis])) return small;

  const auto source = producer_of(x);
  if (is_run && source && source->op == Op::concatenate && source->attributes == attr::Join{axis}) {
    std::int64_t begin = 0;
    for (const Array& part : source->operands) {
      const std::int64_t end = begin + part.shape()[axis];
      if (start >= begin && start + count <= end) {
        start -= begin;
        return window_of(part, window);
      }
      begin = end;
    }
  }
  return apply_op(Op::slice, {small}, window);
}

Array smallest_result(const Call& call, const Shape& shape) {
  if (is_elementwise(call.op) || call.op == Op::transpose) {
    Leaves operands;
    for (const Array& operand : call.operands) operands.push_back(compact(operand));
    return apply_op({call.op, operands, call.attributes});
  }
  if (call.op == Op::gather) return apply_op(call.op, {call[0], compact(call[1])});
  if (call.op == Op::slice) return window_of(call[0], call.get<attr::Window>());
  if (call.op == Op::reshape) {
    const Array small = compact(call[0]);
    if (const auto kept = regrouped(small.shape(), call[0].shape(), shape)) {
      return reshape(small, *kept);
    }
  }
  return apply_op(call);
}

}  // namespace

Array compact(const Array& x) {
  if (x.is_concrete()) return without_repeats(x);
  const auto source = operands_of(x, Op::broadcast);
  return source ? reshape((*source)[0], (*source)[0].shape().padded(x.rank())) : x;
}

Array apply_compactly(const Call& call) {
  const Shape shape = result_type(call).shape;
  return shape.elements() == 0 ? apply_op(call) : broadcast_to(smallest_result(call, shape), shape);
}

Array compact_rows(const Array& x, std::int64_t first, std::int64_t count) {
  return apply_compactly({Op::slice, {&x, 1}, attr::Window{0, first, 1, count}});
}

}  // namespace tracery::detail::inline model
