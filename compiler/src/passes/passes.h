// Rewrites of whole programs. Each stages its program anew, which also drops dead code, folds what
// depends on data alone and merges equal expressions.
#pragma once

#include "compiler/src/passes/switches.h"
#include "core/src/program.h"

namespace tracery::detail {

// The passes, in order, for a log density that is about to be differentiated.
Closure prepare_for_gradient(Closure closure, Switches switches);
// The passes, in order, for any program that is about to be lowered.
Closure prepare_for_loops(Closure closure, Switches switches);

// Leaves only the true recurrence inside each scan; the rest becomes array code around it.
Closure split_scans(const Closure& closure);

// Computes sums of squares of terms that are affine in the parameters from a QR factor of their
// data, so that the cost no longer grows with the rows.
Closure compress_squares(const Closure& closure);

// Spells out, in simpler ops, those that have no loop of their own or are too small to be worth a
// call.
Closure expand_composites(const Closure& closure);

}  // namespace tracery::detail
