// Applies an op from a file. The rules of the ops trust their callers, so this checks every type,
// shape and attribute that the public ops would have, and guards every index.
#pragma once

#include "program/normaliser.h"

namespace tracery::detail::inline exchange {

// Nothing larger than `declared` is computed.
Array apply_checked(const NormalCall& call, const Type& declared);
Leaves apply_checked_control(const NormalCall& call, std::int64_t longest_scan);

}  // namespace tracery::detail::inline exchange
