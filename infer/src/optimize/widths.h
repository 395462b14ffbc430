// The scale of each coordinate around a point, which the optimisers take as its unit.
#pragma once

#include "optimize/iterate.h"

namespace tracery::detail::inline infer {

struct Widths {
  // A first guess.
  explicit Widths(Eigen::Index size) : values(Vector::Ones(size)), ledges(Vector::Zero(size)) {}

  // Over that distance, the log density bends by about 1 on its steeper side. For a normal it is
  // the standard deviation, given the other coordinates.
  Vector values;
  // Where the other side does not bend, as when a transform is saturated, the sign of the side
  // that does. Elsewhere 0.
  Vector ledges;
};

// Takes about a hundred gradients whatever the dimension, and fewer from a good guess.
Widths widths_at(Evaluator& evaluator, const Iterate& at, const Widths& guess);

// No width is smaller. One that is so small is beyond what doubles can resolve.
inline double least_width(double x) { return std::max(resolution_at(x), 1e-100); }

// The shorter of the width, and the distance over which the slope changes the log density by 1.
inline double reach_of(double width, double slope) { return std::min(width, 1 / std::abs(slope)); }

}  // namespace tracery::detail::inline infer
