#pragma once

#include <string>

#include "compiler/switches.h"
#include "llvm/engine.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// A module for compile_llvm, with the parallel loops in vector instructions.
std::string print_llvm(const LoopProgram& program, const Machine& machine, Switches switches);

}  // namespace tracery::detail::inline compiler
