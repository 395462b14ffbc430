// Forward-mode differentiation of a program.
#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

// The outputs and their tangents. `tangents` may be shorter than `inputs`.
std::pair<Leaves, Leaves> run_jvp(const Program& program, Arrays inputs, Arrays tangents);

// a + b, where either may be an implicit zero.
Array add_tangents(const Array& a, const Array& b);

}  // namespace tracery::detail
