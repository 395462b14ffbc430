// One step of the Dormand-Prince pair of orders 5 and 4 (1980).
#pragma once

#include "ode/trial_step.h"

namespace tracery::detail::inline core {

TrialStep dormand_prince(const StepProblem& problem, const Array& s, const Array& y,
                         const Array& first_rate, const Array& step);
// The size for the next attempt, given the error as a multiple of the tolerance.
// That estimate shrinks as the step to the given power.
Array resized_step(const Array& step, const Array& error, const Array& power = 5.0);

}  // namespace tracery::detail::inline core
