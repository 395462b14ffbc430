// Reductions over groups of any sizes.
#include <tracery/core/ops.h>

#include <cmath>

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery {
namespace {

// The shape of a row of the data.
Shape row_shape(const char* op, const Array& data, const Array& segments) {
  if (data.rank() < segments.rank() || data.shape().first(segments.rank()) != segments.shape()) {
    detail::fail(op, ": data of shape ", data.shape(), " do not start with the shape ",
                 segments.shape(), " of the segments");
  }
  return data.shape().drop_first(segments.rank());
}

// The rows are sorted by segment. Each round then doubles the number of rows before it that a row
// has been compared with.
Array largest_rows(const char* op, const Array& data, const Array& segments, std::int64_t count) {
  const Shape row = row_shape(op, data, segments);
  const std::int64_t rows = segments.size();
  const Array unsorted = reshape(detail::checked_indices(op, segments, count), {rows});
  if (rows == 0) return full(Shape{count} + row, -INFINITY);
  const Array order = argsort(unsorted);
  const Array owners = unsorted[order];
  const Array sizes = segment_sum(ones({rows}, DType::i64), owners, count);
  const auto by_row = [&](const Array& flags) {
    return reshape(flags, flags.shape() + Shape().padded(row.rank()));
  };

  Array best = reshape(detail::as_real(data), Shape{rows} + row)[order];
  const std::int64_t longest = sizes.is_concrete() ? max(sizes).item<std::int64_t>() : rows;
  for (std::int64_t step = 1; step < longest; step *= 2)
    best =
        where(by_row(lag(owners, step, -1) == owners), maximum(best, lag(best, step, 0.0)), best);
  return where(by_row(sizes > 0), best[maximum(cumsum(sizes) - 1, 0)], -INFINITY);
}

}  // namespace

Array segment_sum(const Operand& data, const Operand& segments, detail::Position count) {
  return scatter_add(
      zeros(Shape{count.value} + row_shape("segment_sum", data, segments), data.dtype()), segments,
      data);
}

Array segment_max(const Operand& data, const Operand& segments, detail::Position count) {
  return largest_rows("segment_max", data, segments, count.value);
}

Array segment_logsumexp(const Operand& data, const Operand& segments, detail::Position count) {
  const Array largest =
      largest_rows("segment_logsumexp", stop_gradient(data), segments, count.value);
  const Array shift = where(isfinite(largest), largest, 0.0);
  return where(isfinite(largest),
               log(segment_sum(exp(data - shift[segments]), segments, count)) + shift, largest);
}

}  // namespace tracery
