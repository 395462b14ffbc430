#pragma once

#include <tracery/core/ops.h>

namespace tracery::detail::inline core {

// What a pullback has found, but zero where that is NaN and nothing asked for it. A result that a
// mask drops may be NaN, and must add nothing.
inline Array unless_unused(const Array& slope, const Array& cotangent) {
  const Array unused =
      slope.shape() == cotangent.shape() ? cotangent == 0.0 : all(cotangent == 0.0);
  return where(unused && isnan(slope), 0.0, slope);
}

}  // namespace tracery::detail::inline core
