// Array functions that are written in other ops.
#include <tracery/core/ops.h>

#include <cmath>
#include <numbers>

#include "core/internal_ops.h"
#include "ops/elementwise.h"
#include "ops/views.h"

namespace tracery {
namespace {

// Column minus row, for each entry of a matrix.
Array diagonals_of(const char* op, const Array& x) {
  if (x.rank() < 2) detail::fail(op, ": needs a matrix, not shape ", x.shape());
  return arange(x.shape().back()) - expand_dims(arange(x.shape().last(2)[0]), 1);
}

// A power of the base must give a whole number, or the floor of log10(1000) would be 2.
Array log_to_base(const Array& x, double log_base) {
  const Array quotient = log(x) / log_base;
  const Array whole = round(stop_gradient(quotient));
  return detail::apply_op(detail::Op::patch,
                          {!(abs(quotient - whole) < 0x1p-51 * abs(whole)), quotient, whole});
}

Array twice_sinh(const Array& x) { return expm1(x) - expm1(-x); }

// exp(x) overflows before half of it does.
Array half_exp(const Array& x) { return exp(x - 1.0) * (std::numbers::e / 2); }

}  // namespace

Array log1mexp(const Operand& x) {
  return where(x > -std::numbers::ln2, log(0.0 - expm1(x)), log1p(-exp(x)));
}

Array sinh(const Operand& x) {
  return where(abs(x) < 700.0, 0.5 * twice_sinh(x), sign(x) * half_exp(abs(x)));
}

// In this form its derivative does not cancel near zero.
Array cosh(const Operand& x) {
  const Array chord = twice_sinh(0.5 * x);
  return where(abs(x) < 700.0, 1.0 + 0.5 * chord * chord, half_exp(abs(x)));
}

// Without cancellation near 0, and without overflow.
Array asinh(const Operand& x) {
  const Array side = where(x < 0, -1.0, 1.0);
  const Array size = side * x;
  return side * where(size > 1e150, log(size) + std::numbers::ln2,
                      log1p(size + square(size) / (1.0 + sqrt(1.0 + square(size)))));
}

Array atanh(const Operand& x) { return 0.5 * (log1p(x) - log1p(-x)); }
Array asin(const Operand& x) { return 2.0 * atan(x / (1.0 + sqrt((1.0 - x) * (1.0 + x)))); }

Array acos(const Operand& x) {
  const Array size = where(x < 0.0, -detail::as_real(x), x);
  const Array acute = 2.0 * atan(sqrt((1.0 - size) / (1.0 + size)));
  return where(x < 0.0, std::numbers::pi - acute, acute);
}

Array log2(const Operand& x) { return log_to_base(x, std::numbers::ln2); }
Array log10(const Operand& x) { return log_to_base(x, std::numbers::ln10); }

Array linspace(const Operand& start, const Operand& stop, detail::Position count) {
  if (count.value < 0) detail::fail("linspace: the count is ", count.value);
  const Shape ends = broadcast_shapes(start.shape(), stop.shape());
  const Array share = reshape(arange(count) / std::max<std::int64_t>(count.value - 1, 1),
                              Shape{count.value} + Shape().padded(ends.rank()));
  return start * (1.0 - share) + stop * share;
}

Array one_hot(const Operand& indices, detail::Position size) {
  return astype(expand_dims(indices, -1) == arange(size), DType::f64);
}

Array repeat(const Operand& x, detail::Position count, int axis) {
  const int at = detail::normalise_axis("repeat", axis, x.rank());
  const Array spread = expand_dims(x, at + 1);
  return reshape(broadcast_to(spread, spread.shape().with(at + 1, count.value)),
                 x.shape().with(at, x.shape()[at] * count.value));
}

Array tile(const Operand& x, detail::Position count, int axis) {
  const int at = detail::normalise_axis("tile", axis, x.rank());
  const Array spread = expand_dims(x, at);
  return reshape(broadcast_to(spread, spread.shape().with(at, count.value)),
                 x.shape().with(at, x.shape()[at] * count.value));
}

Array diff(const Operand& x, int axis) {
  if (x.shape()[detail::normalise_axis("diff", axis, x.rank())] == 0) return x - zeros_like(x);
  return slice(x, {.start = 1, .axis = axis}) - slice(x, {.stop = -1, .axis = axis});
}

Array scatter(const Operand& base, const Operand& indices, const Operand& updates) {
  if (indices.rank() == 0 && base.rank() > 0 && base.dtype() == DType::f64) {
    return base.at(detail::checked_indices("scatter", indices, base.shape()[0])).set(updates);
  }
  const Array written = scatter_add(zeros_like(base), indices, updates);
  const Array hits =
      scatter_add(zeros(base.shape().first(1) + Shape().padded(base.rank() - 1)), indices, 1.0);
  return where(hits > 0,
               written.dtype() == DType::f64 ? written / hits
                                             : floor_divide(written, astype(hits, DType::i64)),
               base);
}

Array prod(const Operand& x, int axis) {
  Array factors = moveaxis(x, axis, 0);
  if (factors.shape()[0] == 0) return ones(factors.shape().drop_first(1), x.dtype());
  // Pairwise, which has the right derivative at zeros.
  while (factors.shape()[0] > 1) {
    const std::int64_t size = factors.shape()[0];
    factors = concatenate({factors.slice(0, size / 2) * factors.slice(size / 2, size / 2 * 2),
                           factors.slice(size / 2 * 2, size)});
  }
  return factors[0];
}

Array var(const Operand& x, const Axes& axes, bool keepdims) {
  return mean(square(x - mean(x, axes, true)), axes, keepdims);
}

Array stddev(const Operand& x, const Axes& axes, bool keepdims) {
  return sqrt(var(x, axes, keepdims));
}

Array log_softmax(const Operand& x, int axis) {
  const Array shifted = x - stop_gradient(max(x, axis, true));
  return shifted - log(sum(exp(shifted), axis, true));
}

Array softmax(const Operand& x, int axis) {
  const Array weights = exp(x - stop_gradient(max(x, axis, true)));
  return weights / sum(weights, axis, true);
}

Array tril(const Operand& x, int offset) {
  return where(diagonals_of("tril", x) <= offset, x, zeros({}, x.dtype()));
}

Array triu(const Operand& x, int offset) {
  return where(diagonals_of("triu", x) >= offset, x, zeros({}, x.dtype()));
}

Array diagonal(const Operand& x) {
  if (x.rank() < 2) detail::fail("diagonal: needs a matrix, not shape ", x.shape());
  const Shape matrix = x.shape().last(2);
  const std::int64_t stop =
      std::min(std::min(matrix[0], matrix[1]) * (matrix[1] + 1), matrix.elements());
  return slice(reshape(x, x.shape().drop_last(2) + Shape{matrix.elements()}),
               {.stop = stop, .step = matrix[1] + 1, .axis = -1});
}

Array diag(const Operand& x) {
  if (x.rank() == 0) detail::fail("diag: needs a vector, not a scalar");
  return where(eye(x.shape().back()), expand_dims(x, -1), zeros({}, x.dtype()));
}

Array outer(const Operand& x, const Operand& y) { return expand_dims(x, -1) * expand_dims(y, -2); }
Array matrix_transpose(const Operand& x) { return swapaxes(x, -1, -2); }

}  // namespace tracery
