#pragma once

#include "infer/src/mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// What a transition starts from. Warm-up changes the metric and the step size.
struct Chain {
  Point point;
  RandomStream random;
  Metric metric;
  double step_size = 1;
};

}  // namespace tracery::mcmc
