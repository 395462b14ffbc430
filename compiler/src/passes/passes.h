// Rewrites of whole programs. Each stages its program anew, which also drops dead code, folds what
// depends on data alone and merges equal expressions.
#pragma once

#include "core/src/program.h"

namespace tracery::detail {

// Leaves only the true recurrence inside each scan; the rest becomes array code around it.
Closure split_scans(const Closure& closure);

// Spells out, in simpler ops, those that have no loop of their own or are too small to be worth a
// call.
Closure expand_composites(const Closure& closure);

}  // namespace tracery::detail
