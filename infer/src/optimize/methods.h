// The forms of `optimize`, `laplace` and `pathfinder` that are told where to start.
#pragma once

#include <tracery/infer/optimize.h>

#include "infer/run.h"

namespace tracery::detail::inline infer {

Fit find_mode(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts);
Fit run_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts);
Fit run_pathfinder(const Target& target, const OptimizeOptions& options,
                   const mcmc::Starts& starts);

// Those two, in the target's own coordinates.
Fit fit_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts);
Fit fit_pathfinder(const Target& target, const OptimizeOptions& options,
                   const mcmc::Starts& starts);
void check_size_for_laplace(const Target& target);

// Checks the options and the target. Returns `starts` or, if there are none, `count` random ones.
mcmc::Starts checked_starts(const char* caller, const Target& target,
                            const OptimizeOptions& options, mcmc::Starts starts, int count);

// A different draw of Pathfinder for each chain, from paths that begin at `starts`, if any.
mcmc::Starts pathfinder_starts(const Target& target, const NutsOptions& options,
                               const mcmc::Starts& starts);

}  // namespace tracery::detail::inline infer
