// The loop that takes a flow from s = 0 to s = 1, by steps of a controlled size and by switches. It
// is explicit until the equation turns stiff, and implicit while that lasts. See also solve_flow.
#pragma once

#include "ode/flow.h"

namespace tracery::detail::inline core {

// Gives the state after a step, with its derivatives.
using StepSlopes = std::function<Array(const OdePoint& from, const OdePoint& to)>;

// The final state of a flow without switches, with no derivatives but those of `slopes`. It is NaN
// if the equation turns stiff.
Array solve_by_steps(const Call& call, const StepSlopes& slopes);

}  // namespace tracery::detail::inline core
