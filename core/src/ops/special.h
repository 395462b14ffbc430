#pragma once

#include "ops/elementwise.h"

namespace tracery::detail::inline core {

// A partial derivative of `op` by central differences, good to about nine digits. For the few that
// have no usable formula.
Array by_differences(Op op, const Point& at);

}  // namespace tracery::detail::inline core
