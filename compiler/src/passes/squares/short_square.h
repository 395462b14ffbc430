// A sum of squares over many rows, as one over few.
#pragma once

#include "passes/squares/terms.h"

namespace tracery::detail::inline compiler {

// The sum of an addend of the kind `square` over its counted rows. No value if that would save
// little, or if the data are not finite.
Array short_square(const Elements& elements, const Addend& square, Rows rows);

}  // namespace tracery::detail::inline compiler
