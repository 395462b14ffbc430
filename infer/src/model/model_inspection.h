// The inspection of a model's program, with a table of its sites.
#pragma once

#include <tracery/infer/inspect_model.h>

#include "infer/src/model/model_program.h"

namespace tracery::detail {

Inspection inspect_program(const ModelProgram& program, const InspectOptions& options);

struct ModelInspection {
  std::string sites;
  Inspection inspection;
};

ModelInspection inspect_with_sites(const std::function<void()>& model,
                                   const InspectOptions& options);

}  // namespace tracery::detail
