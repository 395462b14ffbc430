// Linear algebra on the last two axes; the axes before them broadcast.
#pragma once

#include <tracery/core/array.h>

namespace tracery {

// As in NumPy, a vector counts as a row on the left and as a column on the right.
Array matmul(const Operand& x, const Operand& y);
// The product of scalars, vectors or matrices.
Array dot(const Operand& x, const Operand& y);

}  // namespace tracery
