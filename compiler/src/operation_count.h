// Estimates of the work of programs and their equations.
#pragma once

#include "compiler/executable.h"
#include "core/program.h"

namespace tracery::detail::inline compiler {

// The floating-point work of an equation, in additions, without that of its nested programs.
double count_flops(const Program& program, const Equation& equation);

// How often a nested program runs: a guess, where only running the equation tells.
double count_turns(const Equation& equation);

}  // namespace tracery::detail::inline compiler
