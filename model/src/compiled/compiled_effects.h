// The programs behind Effects, in machine code.
#pragma once

#include <memory>

#include "model/effects.h"
#include "model/model_program.h"

namespace tracery::detail::inline model {

// Null if the model has none.
std::unique_ptr<Effects> compile_effects(const ModelProgram& model, Switches switches);

}  // namespace tracery::detail::inline model
