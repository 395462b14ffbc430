// The parts of `optimize`, `laplace` and `pathfinder`.
#pragma once

#include <tracery/infer/optimize.h>

#include "infer/starts.h"

namespace tracery::detail::inline infer {

// `run_laplace` and `run_pathfinder`, in the target's own coordinates.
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
