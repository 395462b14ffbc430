#include <tracery/core/elementwise.h>
#include <tracery/handlers/weights.h>

#include "core/src/origin.h"

namespace tracery {

Mask::Mask(const Operand& flags) : flags_(astype(flags, DType::boolean)) {}

void Mask::process(Site& site) {
  if (site.kind == SiteKind::sample) site.mask = site.mask && flags_;
}

}  // namespace tracery
