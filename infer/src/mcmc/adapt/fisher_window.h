// The draws of one window of warm-up, with their gradients.
#pragma once

#include <span>
#include <vector>

#include "mcmc/adapt/variance_window.h"

namespace tracery::mcmc {

class FisherWindow {
 public:
  // Of the `length` points to come, at most `capacity` are stored, evenly spaced.
  explicit FisherWindow(std::size_t dimension, std::size_t length = 1, std::size_t capacity = 0);

  // `unhindered` says that the way to the point met no edge, of which gradients give no sign.
  void add(const Point& point, bool unhindered = false);

  // About the diagonal that minimises the Fisher divergence, over every point. Where the window
  // gives no estimate, the one before stays.
  std::vector<double> variances(std::span<const double> before) const;

  // The variance of the points. Needs two.
  double spread(std::size_t coordinate) const { return positions_.variance(coordinate); }

  std::size_t stored() const { return stored_positions_.size() / dimension_; }
  // One stored point after another.
  std::span<const double> positions() const { return stored_positions_; }
  std::span<const double> gradients() const { return stored_gradients_; }

 private:
  std::size_t dimension_;
  std::size_t length_;
  std::size_t capacity_;
  bool unhindered_ = true;
  VarianceWindow positions_;
  VarianceWindow gradients_;
  std::vector<double> stored_positions_;
  std::vector<double> stored_gradients_;
};

}  // namespace tracery::mcmc
