// Estimates of the work of programs and their equations.
#pragma once

#include "core/src/program.h"

namespace tracery::detail {

// A rough count of the work of one run of a program, in the units of Target::gradient_cost.
double count_operations(const Program& program);

// The floating-point work of an equation, in additions, without that of its nested programs.
double count_flops(const Program& program, const Equation& equation);

// How often a nested program runs: a guess, where only running the equation tells.
double count_turns(const Equation& equation);

}  // namespace tracery::detail
