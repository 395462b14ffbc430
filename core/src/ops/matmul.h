#pragma once

#include "core/internal_ops.h"
#include "primitive.h"

namespace tracery::detail::inline core {

// What the product of a cotangent and a factor needs, with the cotangent on the given side.
MatmulGuard guard_for(const Cotangent& cotangent, MatmulGuard side);

// `a` as reals, or an error that names the op.
Array square_matrix(const char* op, const Array& a);

}  // namespace tracery::detail::inline core
