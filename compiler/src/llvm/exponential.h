#pragma once

#include "llvm/operations.h"

namespace tracery::detail::inline compiler {

// exp as straight vector code, within two units in the last place. Unlike a call, it leaves the
// loop's other values in their registers.
IrValue inline_exp(IrText& text, Operations& operations, const IrValue& argument);

}  // namespace tracery::detail::inline compiler
