// From initial values, or draws from the prior, to the positions that chains start from.
#pragma once

#include <functional>

#include "infer/src/mcmc/run/run.h"

namespace tracery::detail {

// `target` is the compiled model. Each start has a finite density and gradient. If the options ask
// for no initial values there are no starts, and the model is not called.
mcmc::Starts find_starts(const std::function<void()>& model, const Target& target,
                         const NutsOptions& options);

}  // namespace tracery::detail
