#include "passes/passes.h"

namespace tracery::detail::inline compiler {

Closure prepare_for_gradient(Closure closure, Switches switches) {
  // Splitting first leaves the derivative little to recompute inside a loop.
  if (switches.has(Pass::split_scans)) closure = split_scans(closure);
  if (switches.has(Pass::compress_squares)) closure = compress_squares(closure);
  if (switches.has(Pass::tile_segments)) closure = tile_segments(closure);
  return closure;
}

Closure prepare_for_loops(Closure closure, Switches switches) {
  if (switches.has(Pass::split_scans)) closure = split_scans(closure);
  if (switches.has(Pass::expand_gamma)) closure = expand_gamma(closure);
  closure = expand_composites(closure);
  if (switches.has(Pass::unroll_axes)) closure = unroll_axes(closure);
  if (switches.has(Pass::block_recurrences)) closure = block_recurrences(closure);
  if (switches.has(Pass::simplify_sums)) closure = simplify_sums(closure);
  return closure;
}

}  // namespace tracery::detail::inline compiler
