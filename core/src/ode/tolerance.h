// Whether a step is accurate enough.
#pragma once

#include "ode/flow.h"
#include "ode/trial_step.h"

namespace tracery::detail::inline core {

// The error of each element as a multiple of its tolerance. With an atol, the tolerance is
// atol + rtol |y|. Without one, it depends on the units of neither states, time nor parameters.
// The step leads from `from` to `to`, and `horizon` is the most that it might have been.
Array error_ratios(const OdeFlow& flow, const OdePoint& from, const OdePoint& to,
                   const Array& first_rate, const TrialStep& trial, const Array& step,
                   const Array& horizon);

}  // namespace tracery::detail::inline core
