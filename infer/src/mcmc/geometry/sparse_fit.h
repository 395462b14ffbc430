// A sparse metric: shears that make each coordinate independent of its neighbours, as the sparse
// Cholesky factor of a normal's precision does.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "infer/journal.h"
#include "mcmc/point.h"

namespace tracery::mcmc {

class SparsePattern {
 public:
  // Takes a gradient for each coordinate, to see which others it moves. The draws give the scales.
  SparsePattern(std::span<const Point> draws, Evaluator& evaluator);

  // By regressions of gradients on positions, which are exact for a normal from any draws, and
  // average the curvature where it varies. There must be at least `least_draws`.
  std::vector<Shear> fit(std::span<const Point> draws) const;
  static constexpr std::size_t least_draws = 32;

 private:
  // The size of the partial correlation with each neighbour that comes later in the order.
  using Neighbours = std::unordered_map<std::uint32_t, double>;

  std::vector<std::uint32_t> order_;  // of elimination
  std::vector<std::uint32_t> turns_;  // its inverse
  std::vector<Neighbours> neighbours_;
};

// What the shears add to Target::gradient_cost.
inline double cost_of(std::span<const Shear> shears) {
  return 32.0 * static_cast<double>(shears.size());
}

}  // namespace tracery::mcmc
