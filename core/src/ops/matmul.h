#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

// Whose zeros annihilate NaN and infinity in the other factor.
enum class MatmulGuard : std::int64_t { none, left, right };

// Of operands with equal batch axes.
Array guarded_matmul(const Array& x, const Array& y, MatmulGuard guard);

}  // namespace tracery::detail
