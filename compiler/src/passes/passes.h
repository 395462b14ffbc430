// Rewrites of whole programs. Each stages its program anew, which also drops dead code, folds what
// depends on data alone and merges equal expressions.
#pragma once

#include <functional>

#include "compiler/executable.h"
#include "compiler/switches.h"
#include "core/program.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {

// With TRACERY_VERIFY set, as it is in the tests, these verify what the pass takes and gives.
Closure run_pass(std::string_view name, const Closure& closure, Closure (*pass)(const Closure&));
// For one of the passes below. Leaves the closure alone if it is switched off.
Closure run_pass(Pass pass, const Closure& closure, Switches switches);

// For a pass that knows something of each equation by its number: stages `program`, which is the
// closure's or like it, with `apply` in the place of `apply_equation`.
Closure stage_equations(const Closure& closure, const Program& program,
                        const std::function<Leaves(std::size_t index, const Call& call)>& apply);
Leaves apply_equation(const Call& call);

// The passes, in order, for any program that is about to be lowered.
Closure prepare_for_loops(Closure closure, Switches switches);

// Finds the loops that C++ has unrolled, and makes them array code, or scans where a turn reads the
// turns before it.
Closure reroll_loops(const Closure& closure);

// Takes an array that a scan fills entry by entry out of its carry. Each read gets the value that
// was last stored there.
Closure forward_stores(const Closure& closure);

// Drops the terms and factors whose data are all zeros or all ones.
Closure drop_identities(const Closure& closure);

// Computes only those entries of an array that constant indices, or a mask, pick.
Closure narrow_lookups(const Closure& closure);

// Leaves out the last steps of a scan if nothing reads what they make.
Closure trim_scans(const Closure& closure);

// Makes rows with equal data one row, with their number for a weight.
Closure pool_rows(const Closure& closure);

// Computes a costly function of a lookup by constants once for each distinct entry.
Closure tabulate_calls(const Closure& closure);

// Multiplies by only the nonzero entries of a data matrix that has few.
Closure sparse_products(const Closure& closure);

// Leaves out the zero corners of a triangular or banded data matrix.
Closure banded_products(const Closure& closure);

// Leaves only the true recurrence inside each scan; the rest becomes array code around it.
Closure split_scans(const Closure& closure);

// Computes sums of squares of terms that are affine in the parameters from a QR factor of their
// data, so that the cost no longer grows with the rows.
Closure compress_squares(const Closure& closure);

// Spells out lgamma, digamma and their differences on arrays, in ops that vectorise. The result is
// not fit to be differentiated.
Closure expand_gamma(const Closure& closure);
// Likewise for erfcx and log_ndtr.
Closure expand_normal_tail(const Closure& closure);

// Spells out, in simpler ops, those that have no loop of their own or are too small to be worth a
// call.
Closure expand_composites(const Closure& closure);

// Reorders long sums whose rows look up parameters by constant indices.
Closure tile_segments(const Closure& closure);

// Replaces arrays that have short axes by one array for each position on those.
Closure unroll_axes(const Closure& closure);

// Lets scans of a linear recurrence advance by several steps at once.
Closure block_recurrences(const Closure& closure);

// Moves signs, factors and selections out of sums, and separates their logarithms.
Closure simplify_sums(const Closure& closure);

}  // namespace tracery::detail::inline compiler
