// A compiled model that keeps its staged form, for what a Target alone cannot tell.
#pragma once

#include <tracery/infer/target.h>

#include "infer/src/model/staged_model.h"

namespace tracery::detail {

// The same target, as an mcmc::HasPrior too. Nothing is staged or compiled for it.
std::unique_ptr<Target> with_model(std::unique_ptr<Target> target, const StagedModel& model);

// Null unless the target is from `with_model`.
const StagedModel* model_of(const Target& target);

}  // namespace tracery::detail
