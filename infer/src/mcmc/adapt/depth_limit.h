// Keeps warm-up's trajectories short. The first ones would be long only because the metric is poor,
// and gradients reveal a better one from short moves. Later, half the way to a U-turn is as good
// for estimating variances as all of it.
#pragma once

#include <cstdint>

#include "mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

// Transitions count from 0.
class DepthLimit {
 public:
  // From `halving_end` on, every trajectory has the length that it will have in sampling.
  DepthLimit(int warmup, int halving_end, int max_depth);

  int at(std::int64_t transition) const;
  void observe(std::int64_t transition, const Transition& made);

 private:
  bool is_halved(std::int64_t transition) const;

  int halving_end_;
  int max_depth_;
  int transitions_per_level_;
  double usual_depth_ = 0;  // a running mean over the trajectories that were not halved
};

}  // namespace tracery::mcmc
