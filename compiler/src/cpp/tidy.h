// The clean-up that LLVM does for the JIT, done ahead so that people can read the code.
#pragma once

#include <map>

#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// Computes each value once, keeps scalars out of memory, and drops scalings by one and all that no
// output needs. Afterwards `check_index` has no result, nor has an endless loop that needs no
// counter. `scalars` holds the bits of the inputs that are single known numbers.
void tidy(LoopProgram& program, const std::map<BufferId, std::int64_t>& scalars);

// The buffer that a statement itself writes to, or -1.
BufferId written_by(const Statement& statement);

}  // namespace tracery::detail::inline compiler
