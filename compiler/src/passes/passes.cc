#include "compiler/src/passes/passes.h"

namespace tracery::detail {

Closure prepare_for_gradient(Closure closure, Switches switches) {
  // Splitting first leaves the derivative little to recompute inside a loop.
  if (switches.has(Pass::split_scans)) closure = split_scans(closure);
  if (switches.has(Pass::compress_squares)) closure = compress_squares(closure);
  return closure;
}

Closure prepare_for_loops(Closure closure, Switches switches) {
  if (switches.has(Pass::split_scans)) closure = split_scans(closure);
  return expand_composites(closure);
}

}  // namespace tracery::detail
