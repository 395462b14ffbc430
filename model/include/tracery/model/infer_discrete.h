// Brings back the discrete latents that were summed out.
#pragma once

#include <tracery/fit/fit.h>

#include <cstdint>
#include <functional>

#pragma GCC visibility push(default)
namespace tracery {

struct DiscreteOptions {
  // For each draw, the jointly most probable states (the Viterbi path) instead of random ones.
  bool most_probable = false;
  std::uint64_t seed = 0;
};

// The fit, with the enumerated sites and the deterministic ones that depend on them. The fit must
// hold all continuous latents.
Fit infer_discrete(const std::function<void()>& model, const Fit& fit,
                   const DiscreteOptions& options = {});
// Exact draws, for a model whose latents are all enumerated or given.
Fit infer_discrete(const std::function<void()>& model, int draws,
                   const DiscreteOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
