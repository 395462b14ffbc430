#pragma once

#include "core/src/ops/elementwise.h"

namespace tracery::detail {

// A Gamma(concentration, 1) draw, given the derivative that it has if its quantile stays fixed.
Array reparameterized_gamma(const Array& concentration, const Array& draw);

// A partial derivative of `op` by central differences, good to about nine digits. For the few that
// have no usable formula.
Array by_differences(Op op, const Point& at);

}  // namespace tracery::detail
