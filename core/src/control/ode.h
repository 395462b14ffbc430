// ode_flow: the solution at s = 1 of dy/ds = rate(s, y), for a vector y given at s = 0. Its
// operands are y, the solver's memory and constants; its results, y and the memory for the next
// interval. This is what other folders use of it. The rest is in core/src/ode/.
#pragma once

#include <tracery/core/odeint.h>

#include "core/src/interpreter.h"

namespace tracery::detail {

// The op's program without its constants. OdeFlow says what the clock and the outputs hold.
using OdeBody = std::function<Leaves(const Array& clock, const Array& y)>;

// Fails unless the types of the operands and of the body's outputs fit together.
Leaves ode_flow(const OdeBody& body, const Array& y, const Array& memory,
                const OdeOptions& options);
OdeOptions ode_options(const Attributes& attributes);

// The op as a while loop, which goes through the runner.
Leaves integrate(const Call& call, const Runner& runner);

}  // namespace tracery::detail
