// A saved program, which is then interpreted, differentiated and lowered. A wrong checksum is
// mended.
#include <tracery/core/ops.h>

#include "compiler/src/loops/lowering.h"
#include "compiler/src/passes/passes.h"
#include "core/src/control/loop.h"
#include "core/src/interpreter.h"
#include "io/src/program/format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/io/resealed_program.h"

namespace tracery::fuzz {

void read(std::string_view bytes) {
  using namespace detail;
  const ModelProgram program = read_program(testing::resealed(std::string(bytes), [](auto&) {}),
                                            {.elements = 256, .equations = 5000});
  for (const Closure& closure : {program.values, gradient_program(program.density)}) {
    lower(*prepare_for_loops(closure, {}).program, {});
    // A valid program may well loop for ever.
    if (contains_op(*closure.program, is_unbounded)) continue;
    Leaves position;
    for (const Variable& latent : program.coordinates) position.push_back(full(latent.shape, 0.5));
    run(*closure.program, joined(position, closure.captures));
  }
}

}  // namespace tracery::fuzz
