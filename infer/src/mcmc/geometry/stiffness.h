#pragma once

#include <cmath>
#include <vector>

#include "mcmc/adapt/variance_window.h"

namespace tracery::mcmc {

// For each coordinate, its standard deviation times that of its gradient. That is 1 for an
// independent normal, and more for one that others hold in place.
inline std::vector<double> stiffness_of(std::span<const Point> points) {
  const std::size_t dimension = points[0].position.size();
  VarianceWindow positions(dimension);
  VarianceWindow gradients(dimension);
  for (const Point& point : points) {
    positions.add(point.position.span());
    gradients.add(point.gradient.span());
  }
  std::vector<double> stiffness(dimension);
  for (std::size_t i = 0; i < dimension; ++i)
    stiffness[i] = std::sqrt(positions.variance(i) * gradients.variance(i));
  return stiffness;
}

}  // namespace tracery::mcmc
