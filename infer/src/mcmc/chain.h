#pragma once

#include "mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// What a transition starts from. Warm-up changes the metric, the step size and the reach.
struct Chain {
  Point point;
  RandomStream random;
  Metric metric;
  double step_size = 1;
  bool overshoots = false;  // as in Reach
};

}  // namespace tracery::mcmc
