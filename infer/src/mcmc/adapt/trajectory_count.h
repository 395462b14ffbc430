// How many trajectories a transition takes. Some coordinates cross a barrier or climb a funnel only
// as new momenta bring them the energy. No metric and no longer trajectory speeds that up, so a
// draw takes as many trajectories as the slowest coordinate needs.
#pragma once

#include <vector>

#include "mcmc/adapt/fisher_window.h"

namespace tracery::mcmc {

class TrajectoryCount {
 public:
  // It will observe so many transitions.
  TrajectoryCount(std::size_t dimension, int max_depth, int transitions);

  // The draws before may have seen a rare move that those to come miss. That earns a closer look.
  void remember(const FisherWindow& window);
  // Returns the number for the next transition.
  int observe(const Transition& made, std::span<const double> position);

 private:
  double trajectories_per_effective_draw(bool with_memory) const;

  int transitions_;
  double most_steps_;  // for a transition, on average
  int count_ = 1;
  bool is_settled_ = false;
  VarianceWindow positions_;
  std::vector<double> squared_jumps_;
  std::vector<double> spreads_;
  std::vector<double> last_position_;
  double trajectories_ = 0;
  double steps_ = 0;
};

}  // namespace tracery::mcmc
