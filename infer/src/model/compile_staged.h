#pragma once

#include "infer/src/model/model_program.h"

namespace tracery::detail {

// Explains a density that is not finite by the model's sites.
DensityCheck site_check(const StagedModel& model);
std::unique_ptr<Target> compile_staged(const StagedModel& model);

}  // namespace tracery::detail
