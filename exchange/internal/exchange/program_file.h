// A saved program, read and compiled in two steps.
#pragma once

#include <memory>
#include <string>

#include "model/model_program.h"

namespace tracery::detail::inline exchange {

ModelProgram read_program_file(const std::string& path);

// For a program without its model: a density that is not finite is explained by its equations.
std::unique_ptr<Target> compile_saved_program(const ModelProgram& program);

}  // namespace tracery::detail::inline exchange
