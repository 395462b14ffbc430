#pragma once

#include <tracery/infer/target.h>

#include <algorithm>
#include <utility>

#include "mcmc/vector.h"

namespace tracery::mcmc {

// A position, with the log density and its gradient there.
struct Point {
  explicit Point(std::size_t dimension) : position(dimension), gradient(dimension) {}
  Point(std::span<const double> at, Evaluator& evaluator) : Point(at.size()) {
    std::copy(at.begin(), at.end(), position.data());
    evaluate(evaluator);
  }

  void evaluate(Evaluator& evaluator) {
    log_density = evaluator.log_density(position.span(), gradient.span());
  }

  friend void swap(Point& a, Point& b) noexcept {
    swap(a.position, b.position);
    swap(a.gradient, b.gradient);
    std::swap(a.log_density, b.log_density);
  }

  Vector position;
  Vector gradient;
  double log_density = 0;
};

}  // namespace tracery::mcmc
