// The ops of random draws as vector instructions, in the place of a call for each element.
#pragma once

#include <optional>

#include "llvm/operations.h"

namespace tracery::detail::inline compiler {

// Nothing for other ops. Bits are exact, and normal draws within a few units in the last place.
std::optional<IrValue> inline_random(IrText& text, Operations& operations, Op op,
                                     const std::vector<IrValue>& operands);

}  // namespace tracery::detail::inline compiler
