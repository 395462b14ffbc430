// The values of a scan's body that follow from its position and from data alone.
#pragma once

#include "core/control.h"

namespace tracery::detail::inline compiler {

// By value of the body: whether it depends on a carry or on a symbolic operand.
Flags unknown_values(const Call& scan);

// The concrete stack of one of the others.
Array known_for_all_steps(const Call& scan, ValueId id);

}  // namespace tracery::detail::inline compiler
