// Strip mining: cuts the body of a parallel loop before and after its library functions. Run as
// separate loops over a strip of elements, the parts have short chains of dependent instructions,
// so that a processor overlaps many steps, and no call disturbs the registers of the running
// totals.
#pragma once

#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

struct StripLoop {
  std::vector<Register> received;  // from earlier parts
  std::vector<const Statement*> statements;
  std::vector<Register> passed;  // to later ones
};

std::vector<StripLoop> strip_mine(const Block& body);

}  // namespace tracery::detail::inline compiler
