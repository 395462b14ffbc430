// The forward sensitivity equations of a flow, with their jumps at its switches.
#pragma once

#include "primitive.h"

namespace tracery::detail::inline core {

// Follows y and its changes in `count` directions: row k of each entry of `directions`, one for
// each operand of the call. Returns y, the memory, and a row of changes for each direction.
Leaves flow_with_sensitivities(const Call& call, const Leaves& directions, std::int64_t count);

}  // namespace tracery::detail::inline core
