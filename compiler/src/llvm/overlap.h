// The last vector of a loop whose length is open ends where the loop does. So it overlaps the one
// before, and its first lanes, which are done already, must change nothing.
#pragma once

#include "llvm/text.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

class Overlap {
 public:
  // `done` is the number of such lanes.
  Overlap(IrText& text, const Block& body, const IrValue& done, int width);

  // Each of these gives what to use in the place of its argument.
  IrValue loaded(const IrValue& value) const;
  IrValue term(const IrValue& value, const IrValue& neutral) const;
  // For some lanes from `first` on.
  IrValue stored(const IrValue& value, const std::string& pointer, int first) const;

 private:
  IrText& text_;
  IrValue fresh_;
  // Otherwise the lanes that are done compute and store the same again.
  bool updates_in_place_ = false;
};

}  // namespace tracery::detail::inline compiler
