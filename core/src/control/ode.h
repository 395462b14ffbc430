// ode_flow: the solution at s = 1 of dy/ds = rate(s, y), for a vector y given at s = 0. Its
// operands are y, a first step size and constants; its results, y and the next step size.
#pragma once

#include <tracery/core/odeint.h>

#include "core/src/interpreter.h"

namespace tracery::detail {

using OdeRate = std::function<Array(const Array& s, const Array& y)>;

Leaves ode_flow(const OdeRate& rate, const Array& y, const Array& step, const OdeOptions& options);
OdeOptions ode_options(const Attributes& attributes);
// The op's rate, with its program going through the runner.
OdeRate ode_rate(const Call& call, const Runner& runner);

// The op as a while loop.
Leaves integrate(const Call& call, const Runner& runner);

}  // namespace tracery::detail
