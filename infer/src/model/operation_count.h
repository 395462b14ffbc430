#pragma once

#include "core/src/program.h"

namespace tracery::detail {

// A rough count of the work of one run of a program, in the units of Target::gradient_cost.
double count_operations(const Program& program);

}  // namespace tracery::detail
