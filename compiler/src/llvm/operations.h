// Elementwise ops as LLVM instructions, or as calls where there are none.
#pragma once

#include "core/op.h"
#include "llvm/engine.h"
#include "llvm/text.h"

namespace tracery::detail::inline compiler {

class Operations {
 public:
  Operations(IrText& text, const Machine& machine);

  // The operands have one width, which the result shares.
  IrValue apply(Op op, DType result, const std::vector<IrValue>& in);
  // Whether an index has been out of range so far.
  IrValue failed();

 private:
  IrValue instruction(const char* name, DType result, const IrValue& x, const IrValue& y);
  IrValue extreme(bool largest, const IrValue& x, const IrValue& y);
  IrValue convert(DType result, const IrValue& x);
  IrValue check_index(const IrValue& index, const IrValue& size);
  IrValue intrinsic(const char* name, const std::vector<IrValue>& in);
  IrValue c_function(const std::string& name, const std::vector<IrValue>& in);
  IrValue vector_log1p(const IrValue& x);
  IrValue interpreter_kernel(Op op, DType result, const std::vector<IrValue>& in);

  IrText& text_;
  const Machine& machine_;
  std::string failed_;
};

}  // namespace tracery::detail::inline compiler
