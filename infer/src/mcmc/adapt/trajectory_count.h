// How many trajectories a transition takes. Some coordinates cross a barrier or climb a funnel only
// as new momenta bring them the energy. No metric and no longer trajectory speeds that up, so a
// draw takes as many trajectories as the slowest coordinate needs.
#pragma once

#include <vector>

#include "mcmc/adapt/variance_window.h"

namespace tracery::mcmc {

class TrajectoryCount {
 public:
  TrajectoryCount(std::size_t dimension, int max_depth);

  // Returns the number for the next transition.
  int observe(const Transition& made, std::span<const double> position);

 private:
  double draws_per_effective_draw() const;

  double most_steps_;  // for a transition, on average
  int count_ = 1;
  bool is_settled_ = false;
  // Of the round under way.
  VarianceWindow positions_;
  std::vector<double> squared_jumps_;
  std::vector<double> last_position_;
  double steps_ = 0;
};

}  // namespace tracery::mcmc
