#pragma once

#include <algorithm>

#include "infer/journal.h"
#include "mcmc/point.h"

namespace tracery::mcmc {

// A point of a trajectory. The momentum points forwards in time, whichever way it was reached.
struct PhasePoint : Point {
  explicit PhasePoint(std::size_t dimension)
      : Point(dimension),
        momentum(dimension),
        momentum_along(std::min(dimension, max_rank)),
        gradient_along(std::min(dimension, max_rank)) {}

  Vector momentum;
  double energy = 0;  // not finite if the density or its gradient is not

  // Products with the metric's directions. Keeping them halves the work of a step.
  Vector momentum_along;
  Vector gradient_along;
};

}  // namespace tracery::mcmc
