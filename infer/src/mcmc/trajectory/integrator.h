#pragma once

#include <optional>

#include "mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// From one point of a trajectory to the next.
struct Integrator {
  const Metric& metric;
  bool two_stage = false;

  int gradients() const { return two_stage ? 2 : 1; }

  // `size` is the distance for each gradient. Returns whether the points move away from each other,
  // if that is known.
  std::optional<bool> step(Evaluator& evaluator, const PhasePoint& from, double size,
                           PhasePoint& to) const {
    if (!two_stage) return metric.leapfrog(evaluator, from, size, to);
    metric.two_stage_step(evaluator, from, size, to);
    return std::nullopt;
  }
};

}  // namespace tracery::mcmc
