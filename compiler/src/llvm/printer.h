#pragma once

#include <string>
#include <vector>

#include "compiler/switches.h"
#include "core/storage.h"
#include "llvm/engine.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

struct LlvmModule {
  std::string text;           // for compile_llvm
  std::vector<Word> numbers;  // to be passed after the inputs: see open_numbers.h
};

// With the parallel loops in vector instructions.
LlvmModule print_llvm(const LoopProgram& program, const Machine& machine, Switches switches);

}  // namespace tracery::detail::inline compiler
