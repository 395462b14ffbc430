// Steers the step size towards a mean acceptance by stochastic approximation, with an average of
// the iterates. Dual averaging swings widely to the end; this settles, which makes warm-up cheaper
// and the result depend less on luck.
#pragma once

#include "mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

// Divergences are too rare to count in a warm-up, so their precursors stand in for them.
inline bool is_unstable(const Transition& made) { return made.worst_energy_error > 10; }
inline bool is_unhindered(const Transition& made) {
  return made.worst_energy_error <= TreeBuilder::max_energy_error;
}

class StepSizeTuner {
 public:
  StepSizeTuner(double step_size, double target_accept);

  // Starts again from a step size, for a new metric. Some of what it knows of instability stays.
  void restart(double step_size);

  // Returns the step size to try next.
  double update(const Transition& made);

  double settled_step_size() const;

 private:
  double wanted_rejection() const;

  double target_accept_;
  double first_step_size_;
  double log_ratio_ = 0;  // of the step size to the first
  double mean_log_ratio_ = 0;
  int updates_ = 0;
  double transitions_ = 0;
  double unstable_transitions_ = 0;
};

}  // namespace tracery::mcmc
