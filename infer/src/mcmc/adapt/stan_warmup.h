// Stan's warm-up: dual averaging for the step size, and the variances of windows of draws.
#pragma once

#include <tracery/infer/nuts.h>

#include "mcmc/adapt/dual_averaging.h"
#include "mcmc/adapt/schedule.h"
#include "mcmc/adapt/variance_window.h"
#include "mcmc/chain.h"
#include "mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

class StanWarmup {
 public:
  StanWarmup(const NutsOptions& options, const Chain& chain, const HandTuning& by_hand);

  // Tunes the chain after a transition. They count from 0.
  void learn(std::int64_t transition, const Transition& made, Chain& chain, Evaluator& evaluator);

 private:
  int warmup_;
  double target_accept_;
  AveragingConstants constants_;
  Schedule schedule_;
  DualAveraging averaging_;
  VarianceWindow window_;
};

}  // namespace tracery::mcmc
