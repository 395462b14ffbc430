// The gradient of a flow by its adjoint equation, whose cost does not grow with the number of
// parameters.
#pragma once

#include "core/program.h"
#include "primitive.h"

namespace tracery::detail::inline core {

// Whether it can be used for a flow with this system, and is quicker than so many sensitivities.
bool adjoint_pays(const Attributes& flow, const Type& memory, std::int64_t directions);

// Whether it has succeeded, which it does not where the equation is stiff, and then the cotangent
// of each active operand.
Leaves pull_back_by_adjoint(const Call& call, const Flags& active, const Array& cotangent);

}  // namespace tracery::detail::inline core
