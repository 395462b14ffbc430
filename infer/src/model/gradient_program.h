#pragma once

#include "compiler/src/passes/switches.h"
#include "infer/src/model/staged_model.h"

namespace tracery::detail {

// From the coordinates of each latent to the log density, then its gradient in each.
Closure gradient_program(const StagedModel& model,
                         Switches switches = Switches::from_environment());

}  // namespace tracery::detail
