#pragma once

#include "infer/src/mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// Doubles or halves `guess` to the largest size at which single leapfrog steps from `point` are
// mostly accepted. Throws if there is no largest, as happens when the density is flat.
double search_step_size(Evaluator& evaluator, const Point& point, const Metric& metric,
                        double guess, RandomStream& random);

}  // namespace tracery::mcmc
