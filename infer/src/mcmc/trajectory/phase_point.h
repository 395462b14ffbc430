#pragma once

#include "infer/src/mcmc/point.h"

namespace tracery::mcmc {

// A point of a trajectory. The momentum points forwards in time, whichever way it was reached.
struct PhasePoint : Point {
  explicit PhasePoint(std::size_t dimension) : Point(dimension), momentum(dimension) {}

  Vector momentum;
  double energy = 0;  // not finite if the density or its gradient is not
};

}  // namespace tracery::mcmc
