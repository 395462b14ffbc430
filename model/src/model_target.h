// A compiled model that keeps its staged form, for what a Target alone cannot tell.
#pragma once

#include <tracery/infer/target.h>

#include "model/model_program.h"
#include "model/staged_model.h"

namespace tracery::detail::inline model {

// The same target, as an HasPrior too. Nothing is staged or compiled for it.
std::unique_ptr<Target> with_model(std::unique_ptr<Target> target, const StagedModel& model);

}  // namespace tracery::detail::inline model
