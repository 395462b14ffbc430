#pragma once

#include <tracery/core/trees.h>

#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

// The joint log density of a model whose latents have the given values, without Jacobians. It
// stages and differentiates like any function. Enumerated sites without values are summed out.
// Outer handlers see none of the sites.
Array log_density(const std::function<void()>& model, const Values& values,
                  Location where = Location::current());

}  // namespace tracery
#pragma GCC visibility pop
