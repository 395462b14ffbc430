// Steers the step size towards a mean acceptance by stochastic approximation, with an average of
// the iterates. Dual averaging swings widely to the end; this settles, which makes warm-up cheaper
// and the result depend less on luck.
#pragma once

#include <cmath>

#include "mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

inline bool is_unhindered(const Transition& made) {
  return made.worst_energy_error <= TreeBuilder::max_energy_error;
}

class StepSizeTuner {
 public:
  StepSizeTuner(double step_size, double target_accept);

  // Starts again from a step size, for a new metric.
  void restart(double step_size, double largest = HUGE_VAL);

  // Returns the step size to try next.
  double update(double accept_stat);

  double settled_step_size() const;

 private:
  double target_accept_;
  double first_step_size_;
  double most_log_ratio_;
  double log_ratio_ = 0;  // of the step size to the first
  double mean_log_ratio_ = 0;
  int updates_ = 0;
};

}  // namespace tracery::mcmc
