#pragma once

#include "compiler/switches.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// The fused loops of a program that expand_composites has passed over.
LoopProgram lower(const Program& program, Switches switches);

}  // namespace tracery::detail::inline compiler
