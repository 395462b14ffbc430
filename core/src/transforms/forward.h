// Forward-mode differentiation of a program.
#pragma once

#include "primitive.h"

namespace tracery::detail::inline core {

// What a differentiated program stands for.
enum class Role {
  function,  // a whole function, of arguments that may lie anywhere
  callee,    // a whole function, of values that another program computes
  part,      // a branch or the body of a loop
};

// The outputs and their tangents. `tangents` may be shorter than `inputs`. Only the outputs of a
// part may depend on the tangents, which choose the eigenvectors of a repeated eigenvalue.
std::pair<Leaves, Leaves> run_jvp(const Program& program, Arrays inputs, Arrays tangents,
                                  Role role = Role::callee);

// a + b, where either may be an implicit zero.
Array add_tangents(const Array& a, const Array& b);

}  // namespace tracery::detail::inline core
