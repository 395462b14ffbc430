#pragma once

#include "mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// What a transition starts from. Warm-up tunes all but the point and the random numbers.
struct Chain {
  Point point;
  RandomStream random;
  Metric metric;
  double step_size = 1;
  Coordinates coordinates{};  // of the point and the metric
  bool two_stage = false;
  int trajectories = 1;  // in a transition
};

}  // namespace tracery::mcmc
