#pragma once

#include <tracery/infer/target.h>

#include <functional>
#include <memory>

#pragma GCC visibility push(default)
namespace tracery {

// Stages a model once and compiles its unconstrained log density, Jacobians included, to machine
// code. Coordinates follow the order of the latent sites. Outer handlers see none of the sites.
std::unique_ptr<Target> compile_model(const std::function<void()>& model);

}  // namespace tracery
#pragma GCC visibility pop
