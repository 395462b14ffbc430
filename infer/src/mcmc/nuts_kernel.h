// NUTS, or another kernel, with its warm-up, as a state and a step.
#pragma once

#include <tracery/infer/nuts.h>

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "mcmc/adapt/fisher_warmup.h"
#include "mcmc/adapt/kernel_warmup.h"
#include "mcmc/adapt/stan_warmup.h"
#include "mcmc/kernels/kernel_runner.h"

namespace tracery::mcmc {

// All that a chain's future depends on, given the target and the options: a copy goes on to make
// the same draws.
struct NutsState {
  std::int64_t transitions = 0;  // made so far, warm-up included
  Chain chain;
  // Nothing once it is over.
  std::variant<std::monostate, StanWarmup, FisherWarmup, KernelWarmup> warmup{};
};

// Used by one thread at a time. The target, the evaluator and the options must outlive it.
class NutsKernel {
 public:
  NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options);

  // Starts at random, unless there is a `start`, whose density and gradient must be finite.
  NutsState init(RandomStream random, std::span<const double> start = {},
                 const HandTuning& by_hand = {});

  // The two halves of a step. Only the first is costly, and it changes only the chain's point and
  // random stream, so a record of those and of the transition can take its place.
  Transition transition(NutsState& state);
  void learn(NutsState& state, const Transition& made);
  // In the chain's coordinates.
  std::span<const double> gap() const { return tree_builder_.gap(); }
  ChangedEvaluator& evaluator_for(const Chain& chain);

  // Those that the options let warm-up recentre, or null.
  static const Effects* effects_for(const Target& target, const NutsOptions& options);

 private:
  const Target& target_;
  ChangedEvaluator evaluator_;
  const NutsOptions& options_;
  TreeBuilder tree_builder_;
  std::optional<KernelRunner> other_kernel_;
};

}  // namespace tracery::mcmc
