#include "mcmc/adapt/overshoot_trial.h"

#include <algorithm>

#include "mcmc/adapt/step_size_tuner.h"

namespace tracery::mcmc {
namespace {

constexpr int least_pairs = 50;
constexpr int pairs_between_looks = 20;
constexpr double well_mixed = 1.8;  // draws for an effective draw, below which little is to gain

}  // namespace

OvershootTrial::OvershootTrial(std::size_t dimension, int transitions)
    : pairs_wanted_(transitions / 2 >= least_pairs ? transitions / 2 : 0),
      plain_{std::vector<double>(dimension)},
      overshooting_(plain_),
      positions_(dimension) {}

// Of the slowest coordinate, as if it were autoregressive.
double OvershootTrial::draws_per_effective_draw(const Arm& arm) const {
  double worst = 0;
  for (std::size_t i = 0; i < arm.squared_jumps.size(); ++i) {
    worst = std::max(worst, 4 * positions_.variance(i) * pairs_ / arm.squared_jumps[i] - 1);
  }
  return worst;
}

void OvershootTrial::observe(const Transition& made, std::span<const double> position) {
  if (pairs_wanted_ == 0) return;
  positions_.add(position);
  if (last_position_.empty()) {
    last_position_.assign(position.begin(), position.end());
    return;
  }
  Arm& arm = overshoots_ ? overshooting_ : plain_;
  arm.steps += made.stats.leapfrog_steps;
  for (std::size_t i = 0; i < position.size(); ++i) {
    const double jump = position[i] - last_position_[i];
    arm.squared_jumps[i] += jump * jump;
    last_position_[i] = position[i];
  }
  overshoots_ = !overshoots_;
  if (overshoots_) return;

  ++pairs_;
  // Where trajectories are unstable, longer ones diverge several times as often.
  if (is_unstable(made) ||
      (pairs_ % pairs_between_looks == 0 && draws_per_effective_draw(plain_) < well_mixed)) {
    pairs_wanted_ = 0;
  } else if (pairs_ == pairs_wanted_) {
    pairs_wanted_ = 0;
    overshoots_ = draws_per_effective_draw(overshooting_) * overshooting_.steps <
                  draws_per_effective_draw(plain_) * plain_.steps;
  }
}

}  // namespace tracery::mcmc
