// The positions that chains, optimisers and particles start from.
#pragma once

#include <tracery/infer/optimize.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "infer/run.h"
#include "model/initial_values.h"

namespace tracery::detail::inline infer {

// `target` is the compiled model. Each start has a finite density and gradient. Where the plan's
// uniform range has none, narrower ones and the prior are tried.
mcmc::Starts find_starts(const std::function<void()>& model,
                         const std::vector<StagedModel::Latent>& latents, const Target& target,
                         const StartPlan& plan, int count, std::uint64_t seed);

// The forms of `optimize`, `laplace` and `pathfinder` that are told where to start.
Fit find_mode(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts);
Fit run_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts);
Fit run_pathfinder(const Target& target, const OptimizeOptions& options,
                   const mcmc::Starts& starts);

}  // namespace tracery::detail::inline infer
