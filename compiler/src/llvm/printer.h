#pragma once

#include <string>

#include "compiler/src/llvm/engine.h"
#include "compiler/src/loops/loop_ir.h"
#include "compiler/src/passes/switches.h"

namespace tracery::detail {

// A module for compile_llvm, with the parallel loops in vector instructions.
std::string print_llvm(const LoopProgram& program, const Machine& machine, Switches switches);

}  // namespace tracery::detail
