// What the ops' batching rules share.
#pragma once

#include "primitive.h"

namespace tracery::detail::inline core {

// A batched array with ones after its batch axis, so that it has `rank` axes for each member.
Array pad_members(const Array& batched, int rank);

}  // namespace tracery::detail::inline core
