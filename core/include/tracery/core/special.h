// Special functions, on each element.
#pragma once

#include <tracery/core/array.h>

namespace tracery {

Array erf(const Operand& x);
Array erfinv(const Operand& x);
Array lgamma(const Operand& x);
Array digamma(const Operand& x);
Array polygamma(int order, const Operand& x);

}  // namespace tracery
