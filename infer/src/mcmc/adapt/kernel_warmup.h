// Warm-up for kernels other than NUTS. They may move so little, and accept so erratically, that
// Stan's windows alone would leave both the scales and the step size to chance.
#pragma once

#include <tracery/infer/nuts.h>

#include "mcmc/adapt/dual_averaging.h"
#include "mcmc/adapt/fisher_window.h"
#include "mcmc/adapt/schedule.h"
#include "mcmc/adapt/step_size_tuner.h"
#include "mcmc/chain.h"

namespace tracery::mcmc {

class KernelWarmup {
 public:
  KernelWarmup(const NutsOptions& options, const Chain& chain);

  // Tunes the chain after a transition. They count from 0.
  void learn(std::int64_t transition, const Transition& made, Chain& chain, Evaluator& evaluator);

 private:
  void close_window(Chain& chain, Evaluator& evaluator);

  int warmup_;
  int settling_begin_;  // where Stan's schedule ends, and the tuner takes over the step size
  double target_accept_;
  Schedule schedule_;
  DualAveraging averaging_;
  StepSizeTuner tuner_;
  FisherWindow window_;
};

}  // namespace tracery::mcmc
