// Exponentials and logarithms as vector instructions, within two units in the last place. A call to
// the library would empty every vector register.
#pragma once

#include "llvm/operations.h"

namespace tracery::detail::inline compiler {

IrValue inline_exp(IrText& text, Operations& operations, const IrValue& x);
// `op` is log or log1p.
IrValue inline_log(IrText& text, Operations& operations, Op op, const IrValue& x);

}  // namespace tracery::detail::inline compiler
