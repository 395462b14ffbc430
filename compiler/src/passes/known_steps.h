// The values of a scan's body that follow from its position and from data alone.
#pragma once

#include "core/control.h"

namespace tracery::detail::inline compiler {

class KnownSteps {
 public:
  // The concrete operands are known.
  explicit KnownSteps(const Call& scan);
  // In an inner loop, so are those that the outer one knows.
  KnownSteps(const Call& scan, Flags known_operands);

  bool has(ValueId id) const { return !unknown_[id]; }
  // Those values in a step of `loop`; the others have none.
  Leaves enter(Loop& loop) const;
  // One of them for all steps, which is concrete if the known operands are.
  Array stacked(ValueId id) const;

 private:
  const Call& scan_;
  LoopLayout layout_;
  Flags known_operands_;
  Flags unknown_;
};

}  // namespace tracery::detail::inline compiler
