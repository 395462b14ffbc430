// NUTS with its warm-up, as a state and a step.
#pragma once

#include <tracery/infer/nuts.h>

#include <cstdint>

#include "infer/src/mcmc/adapt/dual_averaging.h"
#include "infer/src/mcmc/adapt/schedule.h"
#include "infer/src/mcmc/adapt/variance_window.h"
#include "infer/src/mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

// All that a chain's future depends on, given the target and the options: a copy goes on to make
// the same draws.
struct NutsState {
  std::int64_t transitions = 0;  // made so far, warm-up included
  Point point;
  RandomStream random;
  Metric metric;
  double step_size;
  DualAveraging averaging;
  VarianceWindow window;
};

// Used by one thread at a time. The target and the evaluator must outlive it.
class NutsKernel {
 public:
  NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options);

  NutsState init(RandomStream random);
  Transition step(NutsState& state);

 private:
  void adapt(NutsState& state, double accept_stat);

  const Target& target_;
  Evaluator& evaluator_;
  int warmup_;
  double target_accept_;
  Schedule schedule_;
  TreeBuilder tree_builder_;
};

}  // namespace tracery::mcmc
