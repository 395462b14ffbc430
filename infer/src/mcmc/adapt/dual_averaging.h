// Steers the step size towards a mean acceptance, by Nesterov's dual averaging.
#pragma once

#include <algorithm>
#include <cmath>

#include "infer/hand_tuning.h"

namespace tracery::mcmc {

class DualAveraging {
 public:
  DualAveraging(double step_size, double target_accept, const AveragingConstants& constants = {})
      : constants_(constants),
        first_step_size_(step_size),
        target_accept_(target_accept),
        log_centre_(std::log(10 * step_size)) {}

  // Returns the step size to try next.
  double update(double accept_stat) {
    const auto [damping, shrinkage, forgetting] = constants_;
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
    return updates_ < first_tries ? std::min(average, first_step_size_) : average;
  }

 private:
  static constexpr int first_tries = 10;
  static constexpr double max_log_step = 600;  // keeps a stuck chain's step size above zero

  AveragingConstants constants_;
  double first_step_size_;
  double target_accept_;
  double log_centre_;
  double mean_shortfall_ = 0;
  double log_average_ = 0;
  int updates_ = 0;
};

}  // namespace tracery::mcmc
