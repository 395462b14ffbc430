#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

// Whose zeros annihilate NaN and infinity in the other factor.
enum class MatmulGuard : std::int64_t { none, left, right, both };

// What the product of a cotangent and a factor needs, with the cotangent on the given side.
MatmulGuard guard_for(const Cotangent& cotangent, MatmulGuard side);

// Of operands with equal batch axes.
Array guarded_matmul(const Array& x, const Array& y, MatmulGuard guard);

}  // namespace tracery::detail
