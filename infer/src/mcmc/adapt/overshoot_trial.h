// A U-turn comes when most coordinates have turned. If a few are much slower, as the scales of a
// hierarchy are, a trajectory twice as long can mix them up to four times as well. Whether it does
// is measured, on transitions of each kind in turn.
#pragma once

#include <array>
#include <vector>

#include "mcmc/adapt/variance_window.h"
#include "mcmc/trajectory/tree_builder.h"

namespace tracery::mcmc {

class OvershootTrial {
 public:
  // Takes at most `transitions`. With too few to tell, the answer is no.
  OvershootTrial(std::size_t dimension, int transitions);

  // For the next transition; once the trial is over, for all.
  bool overshoots() const { return overshoots_; }

  void observe(const Transition& made, std::span<const double> position);

 private:
  struct Arm {
    std::vector<double> squared_jumps{};
    double steps = 0;
  };

  double draws_per_effective_draw(const Arm& arm) const;

  int pairs_wanted_;  // 0 once it is over
  int pairs_ = 0;
  bool overshoots_ = false;
  Arm plain_;
  Arm overshooting_;
  VarianceWindow positions_;
  std::vector<double> last_position_;
};

}  // namespace tracery::mcmc
