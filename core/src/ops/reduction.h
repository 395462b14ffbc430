#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

bool is_reduction(Op op);
// The elementwise op that a reduction repeats, and the bits of the value that it starts from.
Op combining_op(Op reduction);
std::int64_t identity_bits(Op combine, DType dtype);

}  // namespace tracery::detail
