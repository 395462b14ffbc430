// Cuts the body of a parallel loop before and after its library functions. Run as separate loops
// over a strip of elements, the parts have short chains of dependent instructions, so that a
// processor overlaps many steps, and no call disturbs the registers of the running totals.
#pragma once

#include "compiler/src/loops/loop_ir.h"

namespace tracery::detail {

struct Phase {
  std::vector<Register> received;  // from earlier phases
  std::vector<const Statement*> statements;
  std::vector<Register> passed;  // to later ones
};

std::vector<Phase> cut_into_phases(const Block& body);

}  // namespace tracery::detail
