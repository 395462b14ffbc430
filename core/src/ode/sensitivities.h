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

// Gives those operands their cotangents, from a result's changes in those directions.
void pull_back_directions(const Call& call, const Flags& active, const Array& rows,
                          const Cotangent& cotangent, Adjoints& into);

}  // namespace tracery::detail::inline core
