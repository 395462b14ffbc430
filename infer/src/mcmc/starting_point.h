#pragma once

#include "infer/src/mcmc/point.h"
#include "infer/src/mcmc/random_stream.h"

namespace tracery::mcmc {

bool is_finite(const Point& point);

// A random point near the origin with a finite density and gradient. Throws if none is found.
Point find_starting_point(const Target& target, Evaluator& evaluator, RandomStream& random,
                          const char* caller = "nuts");

}  // namespace tracery::mcmc
