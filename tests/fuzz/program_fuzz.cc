// A saved program, which is then interpreted, differentiated and lowered. A wrong checksum is
// mended.
#include <tracery/core/ops.h>

#include "core/control.h"
#include "core/interpreter.h"
#include "exchange/resealed_program.h"
#include "fuzz/fuzz.h"
#include "loops/lowering.h"
#include "passes/passes.h"
#include "program/format.h"

namespace tracery::fuzz {

void read(std::string_view bytes) {
  using namespace detail;
  const WholeProgram program = read_program(testing::resealed(std::string(bytes), [](auto&) {}),
                                            {.elements = 256, .equations = 5000});
  for (const Closure& closure : {program.values, gradient_program(program.density)}) {
    lower(*prepare_for_loops(closure, {}).program, {});
    // A valid program may well loop for ever.
    if (contains_op(*closure.program, is_unbounded)) continue;
    Leaves position;
    for (const Variable& latent : program.coordinates) position.push_back(full(latent.shape, 0.5));
    run(*closure.program, joined(position, closure.captures));
  }
  for (const auto& part : program.parts) {
    try {
      if (part.valid()) lower(*prepare_for_loops(part.get().closure, {}).program, {});
    } catch (const Error&) {
      continue;  // a program loads without it
    }
  }
}

}  // namespace tracery::fuzz
