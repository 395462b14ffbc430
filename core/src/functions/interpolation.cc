// Linear interpolation, between given points or between order statistics.
#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "ops/views.h"

namespace tracery {
namespace {

// From rows[first] towards the next row. At either end the other row may be infinite.
Array between_rows(const Array& rows, const Array& first, const Array& share) {
  const Array weight = reshape(share, share.shape() + Shape().padded(rows.rank() - 1));
  const Array next = rows[minimum(first + 1, rows.shape()[0] - 1)];
  return guarded_multiply(1.0 - weight, rows[first]) + guarded_multiply(weight, next);
}

}  // namespace

Array interp(const Operand& x, const Operand& xp, const Operand& fp) {
  if (xp.rank() != 1 || xp.size() == 0 || fp.rank() == 0 || fp.shape()[0] != xp.size())
    detail::fail("interp: the points have shapes ", xp.shape(), " and ", fp.shape(),
                 ", but need one length");
  const Array in_order = all(diff(xp) >= 0);
  if (in_order.is_concrete() && !in_order.item<bool>())
    detail::fail("interp: xp must not decrease or be NaN");
  const Array first = clip(searchsorted(xp, x) - 1, 0, std::max<std::int64_t>(xp.size() - 2, 0));
  const Array from = xp[first];
  const Array to = xp[minimum(first + 1, xp.size() - 1)];
  const Array inside = (x - from) / where(to > from, to - from, 1.0);
  const Array share = where(x < from, 0.0, where(x > to, 1.0, inside));
  return between_rows(detail::as_real(fp), first, where(in_order, share, NAN));
}

Array quantile(const Operand& x, const Operand& q, int axis) {
  const int at = detail::normalise_axis("quantile", axis, x.rank());
  const std::int64_t count = x.shape()[at];
  if (count == 0) detail::fail("quantile: the axis is empty");
  const Array is_level = q >= 0 && q <= 1;
  if (q.is_concrete() && !all(is_level).item<bool>())
    detail::fail("quantile: q must be from 0 to 1, but is ", q);
  const Array sorted = sort(moveaxis(detail::as_real(x), at, 0), 0);
  const Array place = where(is_level, q * static_cast<double>(count - 1), NAN);
  const Array first = clip(astype(floor(place), DType::i64), 0, count - 1);
  return where(isnan(sorted[-1]), NAN, between_rows(sorted, first, place - first));
}

}  // namespace tracery
