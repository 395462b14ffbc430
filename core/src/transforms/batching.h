// Runs a program on a whole batch of inputs at once.
#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

std::vector<Batched> run_batched(const Program& program, Arrays inputs, const Flags& batched,
                                 std::int64_t size);

// A batched array with ones after its batch axis, so that it has `rank` axes for each member.
Array pad_members(const Array& batched, int rank);

}  // namespace tracery::detail
