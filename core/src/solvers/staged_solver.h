// What find_root and integrate share.
#pragma once

#include <tracery/core/ops.h>

#include "core/effects.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"

namespace tracery::detail::inline core {

// The user's function, staged once for an argument of that shape.
inline Closure stage_for_solver(const char* op, const std::function<Array(Array)>& f,
                                const Shape& shape) {
  const Origin origin = current_origin();
  const StagedCall call([&](const Leaves& x) { return flat(as_real(f(x[0]))); },
                        Leaves{zeros(shape)});
  const OriginScope at_the_call(origin);
  if (call.has_effects()) fail(op, ": the function cannot have sites");
  return call.closure();
}

// Whether a failure can be reported at once. Otherwise NaN stands for it.
inline bool has_failed_outright(const Array& result) {
  return result.is_concrete() && !branches_taken().has_value() && any(isnan(result)).item<bool>();
}

}  // namespace tracery::detail::inline core
