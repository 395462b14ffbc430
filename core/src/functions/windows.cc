// Lags, windows and convolution.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/internal_ops.h"
#include "ops/views.h"

namespace tracery {
namespace {

Array last_axis(const Array& x, std::int64_t start, std::int64_t count) {
  return slice(x, {.start = start, .stop = start + count, .axis = -1});
}

// [..., width, count], where row j starts at entry j. Copies of x, cut one entry longer than they
// are, each start one further on. This needs no array of indices, and the rows are read as vectors.
Array shifted_rows(const Array& x, std::int64_t width) {
  const std::int64_t length = x.shape().back();
  const Array copies = last_axis(tile(x, width + 1, -1), 0, width * (length + 1));
  return last_axis(reshape(copies, x.shape().drop_last(1) + Shape{width, length + 1}), 0,
                   length - width + 1);
}

// Entry t is the sum of weights[j] * x[t + j].
Array correlate(const Array& x, const Array& weights) {
  constexpr std::int64_t most_written_out = 8;
  constexpr std::int64_t most_stored = std::int64_t{1} << 18;
  const std::int64_t width = weights.shape().back();
  const std::int64_t count = x.shape().back() - width + 1;
  if (width <= most_written_out) {
    Array total = 0.0;
    for (std::int64_t j = 0; j < width; ++j)
      total += last_axis(weights, j, 1) * last_axis(x, j, count);
    return total;
  }
  if (x.size() * width <= most_stored)
    return sum(shifted_rows(x, width) * expand_dims(weights, -1), -2);
  // One weight at a time, so that the memory does not grow with their number.
  detail::Loop taps(width);
  const Shape batch = broadcast_shapes(x.shape().drop_last(1), weights.shape().drop_last(1));
  const Array total = taps.carry(zeros(batch + Shape{count}));
  const Array weight = expand_dims(taps.element(moveaxis(weights, -1, 0)), -1);
  return taps.finish_scan(
      detail::Leaves{total + weight * take(x, taps.position() + arange(count), -1)}, {})[0];
}

}  // namespace

Array lag(const Operand& x, detail::Position steps, const Operand& fill, int axis) {
  const int at = detail::normalise_axis("lag", axis, x.rank());
  const std::int64_t length = x.shape()[at];
  const std::int64_t moved = std::clamp(steps.value, -length, length);
  const Array filler = broadcast_to(fill, x.shape().with(at, std::abs(moved)));
  if (moved >= 0) return concatenate({filler, slice(x, {.stop = length - moved, .axis = at})}, at);
  return concatenate({slice(x, {.start = -moved, .axis = at}), filler}, at);
}

Array sliding_window_view(const Operand& x, detail::Position width, int axis) {
  const int at = detail::normalise_axis("sliding_window_view", axis, x.rank());
  if (width.value < 1 || width.value > x.shape()[at])
    detail::fail("sliding_window_view: a window of ", width.value, " does not fit an axis of ",
                 x.shape()[at]);
  return moveaxis(shifted_rows(moveaxis(x, at, -1), width.value), -1, at);
}

Array convolve(const Operand& x, const Operand& kernel, ConvolveMode mode) {
  if (x.rank() == 0 || kernel.rank() == 0 || x.shape().back() == 0 || kernel.shape().back() == 0 ||
      !broadcastable(x.shape().drop_last(1), kernel.shape().drop_last(1))) {
    detail::fail("convolve: shapes ", x.shape(), " and ", kernel.shape(), " do not fit");
  }
  const std::int64_t length = x.shape().back();
  const std::int64_t reach = kernel.shape().back() - 1;
  if (mode == ConvolveMode::valid && reach >= length)
    detail::fail("convolve: a kernel of ", reach + 1, " entries does not lie within ", length);
  const std::int64_t before = mode == ConvolveMode::valid  ? 0
                              : mode == ConvolveMode::same ? reach - reach / 2
                                                           : reach;
  const std::int64_t after = mode == ConvolveMode::full   ? reach
                             : mode == ConvolveMode::same ? reach / 2
                                                          : 0;
  const auto padding = [&](std::int64_t count) {
    return zeros(x.shape().with(x.rank() - 1, count));
  };
  return correlate(concatenate({padding(before), detail::as_real(x), padding(after)}, -1),
                   flip(detail::as_real(kernel), -1));
}

}  // namespace tracery
