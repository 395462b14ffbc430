#pragma once

#include <tracery/core/ops.h>

#include <cmath>
#include <string_view>

#include "core/internal_ops.h"
#include "core/origin.h"

namespace tracery::detail::inline terms {

// As [n, dimensions].
inline Array as_points(std::string_view what, const Array& x) {
  if (x.rank() != 1 && x.rank() != 2)
    fail(what, ": the points must be [n] or [n, dimensions], not shape ", x.shape());
  return as_real(x.rank() == 1 ? expand_dims(x, 1) : x);
}

// `x`, which must lie in the range. Outside it is an error, or NaN if that cannot be known yet.
inline Array within(std::string_view what, const Array& x, const Array& low, const Array& high) {
  const Array outside = x < low || x > high;
  if (!outside.is_concrete()) return where(outside, NAN, x);
  if (any(outside).item<bool>()) {
    fail(what, ": the point ", reshape(x, {-1})[argmax(reshape(outside, {-1}))],
         " is outside the range from ", low, " to ", high);
  }
  return x;
}

}  // namespace tracery::detail::inline terms
