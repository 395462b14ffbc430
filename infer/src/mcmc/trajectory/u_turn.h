// When a trajectory has turned back: its ends no longer move apart. The product of a displacement
// and a momentum is the same in all coordinates, so the metric does not appear.
#pragma once

#include "mcmc/trajectory/phase_point.h"

namespace tracery::mcmc {

// The ends of a run of consecutive points.
struct Stretch {
  const PhasePoint& earliest;
  const PhasePoint& latest;
};

// For two stretches of equal length, the second following the first in time. Checks the whole, and
// each stretch with the nearest point of the other, which finds a turn that the whole has passed.
bool makes_u_turn(Stretch first, Stretch second);

}  // namespace tracery::mcmc
