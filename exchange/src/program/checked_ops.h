// Applies an op from a file, once the verifier has passed it. Operands get the common type that a
// public op would give them, and every index is guarded.
#pragma once

#include "program/normaliser.h"

namespace tracery::detail::inline exchange {

// Nothing larger than `declared` is computed.
Array apply_checked(const NormalCall& call, const Type& declared);
Leaves apply_checked_control(const NormalCall& call, std::int64_t longest_scan);

}  // namespace tracery::detail::inline exchange
