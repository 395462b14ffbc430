// Estimates the diagonal metric from the positions of one window of warm-up.
#pragma once

#include <span>
#include <vector>

#include "mcmc/trajectory/metric.h"

namespace tracery::mcmc {

class VarianceWindow {
 public:
  explicit VarianceWindow(std::size_t dimension) : means_(dimension), squares_(dimension) {}

  void add(std::span<const double> position);

  int count() const { return count_; }
  double mean(std::size_t coordinate) const { return means_[coordinate]; }
  // Needs two draws.
  double variance(std::size_t coordinate) const { return squares_[coordinate] / (count_ - 1); }

  // Moves the metric to the variances seen, and empties the window. Where the window gives no
  // estimate, the metric stays as it is.
  void close(Metric& metric);

 private:
  int count_ = 0;
  std::vector<double> means_;
  std::vector<double> squares_;  // summed squared deviations, by Welford's method
};

}  // namespace tracery::mcmc
