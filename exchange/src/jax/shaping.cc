// JAX's primitives that make arrays, or move their elements to places known in advance.
#include <tracery/core/ops.h>

#include <algorithm>

#include "jax/rules.h"

namespace tracery::detail::inline exchange::jax {
namespace {

Array broadcast_in_dim(const NamedCall& call) {
  const Shape& shape = result_of(call).shape;
  const Shape axes = axes_in(call, "broadcast_dimensions", shape.rank());
  require(axes.rank() == call[0].rank() && std::ranges::is_sorted(axes), "broadcast_dimensions is ",
          axes, ", which does not fit ", type_of(call[0]));
  // Leading axes of one would hide a scalar from the passes.
  Shape placed = Shape().padded(shape.rank());
  for (int axis = 0; axis < axes.rank(); ++axis) placed[axes[axis]] = call[0].shape()[axis];
  const int leading = axes.empty() ? shape.rank() : static_cast<int>(axes[0]);
  return broadcast_to(reshape(call[0], placed.drop_first(leading)), shape);
}

Array iota(const NamedCall& call) {
  const auto& [dtype, shape] = result_of(call);
  const int axis = axis_in(call, "dimension", shape.rank());
  const Shape column = Shape().padded(shape.rank()).with(axis, shape[axis]);
  return broadcast_to(reshape(astype(arange(shape[axis]), dtype), column), shape);
}

Array strided_slice(const NamedCall& call) {
  Array x = call[0];
  const Shape stops = sizes_in(call, "limit_indices", x.shape());
  const Shape starts = sizes_in(call, "start_indices", stops);
  const Shape steps = has(call, "strides") ? call.integers("strides") : Shape().padded(x.rank());
  require(
      steps.rank() == x.rank() && std::ranges::all_of(steps, [](auto step) { return step > 0; }),
      "strides is ", steps, ", which does not fit ", type_of(x));
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = slice(x, {starts[axis], stops[axis], steps[axis], axis});
  }
  return x;
}

Array rev(const NamedCall& call) {
  Array x = call[0];
  for (const auto axis : axes_in(call, "dimensions", x.rank())) x = flip(x, static_cast<int>(axis));
  return x;
}

// Negative padding crops.
struct Padding {
  std::int64_t low;
  std::int64_t high;
  std::int64_t interior;
};

Array pad_axis(const Array& x, const Array& fill, int axis, const Padding& by, std::int64_t size) {
  const auto filled = [&](std::int64_t count) { return full(x.shape().with(axis, count), fill); };
  if (x.size() == 0) return filled(size);
  if (by.low >= 0 && by.high >= 0 && by.interior == 0) {
    Leaves parts{x};
    if (by.low > 0) parts.insert(parts.begin(), filled(by.low));
    if (by.high > 0) parts.push_back(filled(by.high));
    return concatenate(parts, axis);
  }
  const std::int64_t count = x.shape()[axis];
  const Array offsets = arange(size) - by.low;
  const Array sources = floor_divide(offsets, by.interior + 1);
  const Array is_kept = offsets % (by.interior + 1) == 0 && sources >= 0 && sources < count;
  return take(concatenate({x, filled(1)}, axis), where(is_kept, sources, count), axis);
}

Array pad(const NamedCall& call) {
  Array x = call[0];
  require(call[1].rank() == 0, "the padding value is ", type_of(call[1]));
  std::vector<Padding> paddings;
  Shape shape;
  for (const std::int64_t extent : x.shape()) {
    const Shape given = call.integers(text("padding_config.", shape.rank()));
    const auto is_sane = [](std::int64_t n) { return n > -Array::max_size && n < Array::max_size; };
    const std::int64_t gaps = std::max<std::int64_t>(extent - 1, 0);
    require(given.rank() == 3 && std::ranges::all_of(given, is_sane) && given[2] >= 0 &&
                gaps <= Array::max_size / (given[2] + 1),
            "an axis cannot be padded by ", given);
    paddings.push_back({given[0], given[1], given[2]});
    shape.push_back(given[0] + given[1] + extent + gaps * given[2]);
  }
  expect_result(call, shape);
  // Axes that shrink go first, so that no step is larger than both the operand and the result.
  for (const bool shrinking : {true, false}) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shrinking != (shape[axis] < call[0].shape()[axis])) continue;
      x = pad_axis(x, call[1], axis, paddings[axis], shape[axis]);
    }
  }
  return x;
}

Array stack_operands(const NamedCall& call) {
  const Shape& shape = call[0].shape();
  const int axis = axis_in(call, "axis", shape.rank() + 1);
  expect_result(call, shape.first(axis) + Shape{call.operands.size()} + shape.drop_first(axis));
  return stack(call.operands, axis);
}

Array tile_axes(const NamedCall& call) {
  const Shape& shape = result_of(call).shape;
  Array x = call[0];
  require(x.rank() == shape.rank(), type_of(x), " cannot be tiled to ", shape);
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = tile(x, shape[axis] / std::max<std::int64_t>(x.shape()[axis], 1), axis);
  }
  return x;
}

Leaves split(const NamedCall& call) {
  const int axis = axis_in(call, "axis", call[0].rank());
  Leaves parts;
  std::int64_t start = 0;
  for (const std::int64_t size : call.integers("sizes")) {
    require(size >= 0 && size <= call[0].shape()[axis] - start, "the sizes do not fit ",
            type_of(call[0]));
    parts.push_back(slice(call[0], {start, start + size, 1, axis}));
    start += size;
  }
  return parts;
}

Leaves unstack(const NamedCall& call) {
  const Array rows = moveaxis(call[0], axis_in(call, "axis", call[0].rank()), 0);
  require(rows.shape()[0] == std::ssize(call.result_types), type_of(call[0]), " does not give ",
          call.result_types.size(), " results");
  Leaves parts;
  for (std::int64_t row = 0; row < rows.shape()[0]; ++row) parts.push_back(rows[row]);
  return parts;
}

}  // namespace

Lowered lower_shaping(const NamedCall& call) {
  if (call.op == "split") return split(call);
  if (call.op == "unstack") return unstack(call);
  if (call.op == "reshape" && has(call, "dimensions")) {
    return Leaves{reshape(transpose(call[0], call.integers("dimensions")), result_of(call).shape)};
  }
  static const Rules<Array> rules{
      {"broadcast_in_dim", broadcast_in_dim},
      {"iota", iota},
      {"pad", pad},
      {"rev", rev},
      {"slice", strided_slice},
      {"squeeze", [](const NamedCall& c) { return reshape(c[0], result_of(c).shape); }},
      {"stack", stack_operands},
      {"tile", tile_axes},
  };
  return apply_rule(rules, call.op, call);
}

}  // namespace tracery::detail::inline exchange::jax
