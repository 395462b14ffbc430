// Steers the step size towards a mean acceptance, by Nesterov's dual averaging with the constants
// of Hoffman and Gelman (2014).
#pragma once

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {

class DualAveraging {
 public:
  DualAveraging(double step_size, double target_accept)
      : first_step_size_(step_size),
        target_accept_(target_accept),
        log_centre_(std::log(10 * step_size)) {}

  // Returns the step size to try next.
  double update(double accept_stat) {
    const double count = ++updates_;
    mean_shortfall_ += (target_accept_ - accept_stat - mean_shortfall_) / (count + damping);
    const double log_step = std::clamp(log_centre_ - mean_shortfall_ * std::sqrt(count) / shrinkage,
                                       -max_log_step, max_log_step);
    log_average_ += std::pow(count, -forgetting) * (log_step - log_average_);
    return std::exp(log_step);
  }

  // The step size to keep. The first few tries are too large on purpose, so their average may
  // lower the first step size but not raise it.
  double settled_step_size() const {
    if (updates_ == 0) return first_step_size_;
    const double average = std::exp(log_average_);
    return updates_ < damping ? std::min(average, first_step_size_) : average;
  }

 private:
  static constexpr int damping = 10;           // t0
  static constexpr double shrinkage = 0.05;    // gamma
  static constexpr double forgetting = 0.75;   // kappa
  static constexpr double max_log_step = 600;  // keeps a stuck chain's step size above zero

  double first_step_size_;
  double target_accept_;
  double log_centre_;
  double mean_shortfall_ = 0;
  double log_average_ = 0;
  int updates_ = 0;
};

}  // namespace tracery::mcmc
