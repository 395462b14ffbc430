// The interpreter's work along the axes of concrete arrays, which xtensor does.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline core {

// The reduced axes stay, with length one. NaN wins a maximum or minimum.
Array reduce_along(Op reduction, const Array& x, const Shape& axes);

// These run along the last axis. The sort is stable, and puts NaN last.
Array cumsum_along_rows(const Array& x);
Array argsort_along_rows(const Array& x);

}  // namespace tracery::detail::inline core
