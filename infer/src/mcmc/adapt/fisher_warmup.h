// Warm-up from draws and their gradients: each window of draws gives the metric of the next.
#pragma once

#include <tracery/infer/nuts.h>

#include <vector>

#include "mcmc/adapt/depth_limit.h"
#include "mcmc/adapt/fisher_window.h"
#include "mcmc/adapt/slow_coordinates.h"
#include "mcmc/adapt/step_size_tuner.h"
#include "mcmc/chain.h"
#include "mcmc/geometry/coordinate_choice.h"

namespace tracery::mcmc {

// Transitions count from 0.
class FisherWarmup {
 public:
  FisherWarmup(const NutsOptions& options, double gradient_cost, const Chain& chain);

  int max_depth(std::int64_t transition) const { return depth_limit_.at(transition); }

  // Tunes the chain after a transition.
  void learn(std::int64_t transition, const Transition& made, Chain& chain,
             ChangedEvaluator& evaluator);

 private:
  void open_window(std::int64_t begin);
  void close_window(std::int64_t end, Chain& chain, ChangedEvaluator& evaluator);
  bool refit(Metric& metric, double gradient_cost);

  int warmup_;
  Adapt adapt_;
  bool auto_geometry_;
  bool may_take_two_stages_;
  std::size_t dimension_;
  double gradient_cost_;
  std::vector<int> window_ends_;  // of those to come, the next one last
  FisherWindow window_;
  StepSizeTuner tuner_;
  DepthLimit depth_limit_;
  CoordinateChoice coordinates_;
  SlowCoordinates slow_;
  double work_ = 0;  // the operations of the transitions so far
  double work_at_last_fit_ = 0;
};

}  // namespace tracery::mcmc
