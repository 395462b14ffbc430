// A sparse triangular change of coordinates with determinant 1.
#pragma once

#include <ranges>
#include <span>

#include "infer/journal.h"
#include "mcmc/point.h"

namespace tracery::mcmc {

// From a chain's position towards the target's.
inline void unshear_position(std::span<const Shear> shears, std::span<double> x) {
  for (const auto& [moved, by, weight] : shears | std::views::reverse) x[moved] -= weight * x[by];
}

// The gradient goes the other way.
inline void shear_gradient(std::span<const Shear> shears, std::span<double> g) {
  for (const auto& [moved, by, weight] : shears) g[by] -= weight * g[moved];
}

inline void shear(std::span<const Shear> shears, Point& point) {
  for (const auto& [moved, by, weight] : shears)
    point.position[moved] += weight * point.position[by];
  shear_gradient(shears, point.gradient.span());
}

inline void unshear(std::span<const Shear> shears, Point& point) {
  unshear_position(shears, point.position.span());
  for (const auto& [moved, by, weight] : shears | std::views::reverse)
    point.gradient[by] += weight * point.gradient[moved];
}

}  // namespace tracery::mcmc
