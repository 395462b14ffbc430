// Finds a point from which a chain or an optimiser can set out.
#pragma once

#include <functional>
#include <optional>

#include "mcmc/point.h"
#include "mcmc/random_stream.h"

namespace tracery::mcmc {

bool is_finite(const Point& point);

// Takes a radius, and gives a position within it of the origin, or nothing if that try failed.
using ProposeStart = std::function<std::optional<std::vector<double>>(double radius)>;

// Tries `radius`, and then narrower ones, for a finite point that rounding does not swamp. If all
// finite points are swamped, it gives the first.
std::optional<Point> search_near_origin(Evaluator& evaluator, double radius,
                                        const ProposeStart& propose);

// A random point with a finite density and gradient: near the origin if there is one, or else from
// the prior, or from anywhere. Throws if none is found.
Point find_starting_point(const Target& target, Evaluator& evaluator, RandomStream& random,
                          const char* caller = "nuts");

}  // namespace tracery::mcmc
