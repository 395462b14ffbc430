#pragma once

#include "core/src/program.h"

namespace tracery::detail {

// The same closure, with captures that share memory just where their elements are equal. Staging
// merges work on shared memory, which changes the rounding; a saved program must round as its
// model.
Closure with_canonical_data(Closure closure);

}  // namespace tracery::detail
