// The forward sensitivity equations of a flow, with their jumps at its switches.
#pragma once

#include <cstdint>
#include <utility>
#include "primitive.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {

// Follows y and its changes in `count` directions: row k of each entry of `directions`, one for
// each operand of the call. Returns y, the memory, and a row of changes for each direction.
Leaves flow_with_sensitivities(const Call& call, const Leaves& directions, std::int64_t count);

// One direction for each number of the active operands: for each operand its rows, and their count.
std::pair<Leaves, std::int64_t> unit_directions(const Call& call, const Flags& active);

// The cotangents of those operands, from a result's changes in those directions.
Leaves slopes_from_directions(const Call& call, const Flags& active, const Array& rows,
                              const Array& cotangent);
// Gives them to those operands.
void add_slopes(const Flags& active, Arrays slopes, const Cotangent& cotangent, Adjoints& into);

}  // namespace tracery::detail::inline core
