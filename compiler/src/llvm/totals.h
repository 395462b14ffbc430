// A total that all steps of a loop nest share is kept as partial totals, one a lane.
#pragma once

#include "llvm/operations.h"

namespace tracery::detail::inline compiler {

class PartialTotals {
 public:
  // `op` is that of an `accumulate` statement; `width` is a power of two.
  PartialTotals(IrText& text, Operations& operations, Op op, DType dtype, int width);

  // The term that changes nothing.
  const IrValue& neutral() const { return neutral_; }
  // The term may have fewer lanes.
  void add(const IrValue& term);
  // Over all lanes.
  IrValue finish();

 private:
  void multiply_in(const IrValue& factor);
  IrValue load(const std::string& pointer) { return text_.load(pointer, dtype_, width_); }
  IrValue apply(Op op, const std::vector<IrValue>& in) { return operations_.apply(op, dtype_, in); }

  IrText& text_;
  Operations& operations_;
  Op op_;
  DType dtype_;
  int width_;
  IrValue neutral_;
  std::string totals_;
  std::string products_;  // whose logarithms the totals still lack; less one, for log1p
};

}  // namespace tracery::detail::inline compiler
