// Watches for coordinates that still mix slowly under the last metric, as those do that cross a
// barrier or climb a funnel only when new momenta bring them the energy. It widens their scales,
// and gives a transition as many trajectories as the slowest needs.
#pragma once

#include <vector>

#include "mcmc/adapt/fisher_window.h"
#include "mcmc/chain.h"

namespace tracery::mcmc {

class SlowCoordinates {
 public:
  // It will observe so many transitions.
  SlowCoordinates(std::size_t dimension, int max_depth, int transitions);

  // The draws before may have seen a rare move that those to come miss.
  void remember(const FisherWindow& window);
  void observe(const Transition& made, Chain& chain);

 private:
  void end_round(Chain& chain);
  double slowness(std::size_t coordinate, double variance) const;

  int transitions_;
  double most_steps_;  // for a transition, on average
  bool is_suspect_ = false;
  bool is_settled_ = false;
  VarianceWindow positions_;
  std::vector<double> squared_jumps_;
  std::vector<double> earlier_variances_;
  std::vector<double> last_position_;
  double trajectories_ = 0;
  double steps_ = 0;
};

}  // namespace tracery::mcmc
