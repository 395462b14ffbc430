// Which element of an input each element of a program's outputs depends on.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline model {

inline constexpr std::int64_t no_element = -1;
inline constexpr std::int64_t several_elements = -2;

// For each output, and each of its elements in row-major order, a flat position in the input or one
// of the two above. The list of an output that does not depend on the input is empty. In doubt, it
// says that there are several.
std::vector<std::vector<std::int64_t>> reaching_elements(const Closure& closure, std::size_t input);

}  // namespace tracery::detail::inline model
