#pragma once

#include "compiler/src/loops/loop_ir.h"
#include "compiler/src/passes/switches.h"

namespace tracery::detail {

// The fused loops of a program that expand_composites has passed over.
LoopProgram lower(const Program& program, Switches switches);

}  // namespace tracery::detail
