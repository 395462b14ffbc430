// Shows the program that a model is staged to.
#pragma once

#include <tracery/compiler/inspect.h>

#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

struct InspectOptions {
  bool gradient = false;  // the program that gives the log density and its gradient
};

// The log density as NUTS sees it: of the unconstrained latents, with their Jacobians.
Inspection inspect_model(const std::function<void()>& model, const InspectOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
