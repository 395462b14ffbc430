// The highest point along one coordinate, and what kind of point it is.
#pragma once

#include "optimize/widths.h"

namespace tracery::detail::inline infer {

enum class Crest {
  smooth,
  kink,         // of that coordinate alone, as under a Laplace prior
  shared_kink,  // across which other slopes jump too, as in a median regression
  wall,         // beyond which the density drops, perhaps to zero
  overflow,     // the density rises until it, or its gradient, is not a number or infinite
};

// Moves `at` uphill along coordinate `index`.
Crest search_coordinate(Evaluator& evaluator, Iterate& at, Eigen::Index index,
                        const Widths& widths);

}  // namespace tracery::detail::inline infer
