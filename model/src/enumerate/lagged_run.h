// Runs a program so that no scan carries a discrete state from step to step.
//
// A step computes its carry again from the steps before it. For those it reads other copies of the
// discrete arrays, one for each lag, so that a state and its predecessor can be set apart.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline model {

// A value as each lag sees it, or one entry if it depends on no state. An entry has no value if it
// needs more lags than there are.
using Lags = std::vector<Array>;

// The outputs that are not wanted may have no entries.
std::vector<Lags> run_lagged(const Program& program, const std::vector<Lags>& inputs,
                             const Flags& wanted);

}  // namespace tracery::detail::inline model
