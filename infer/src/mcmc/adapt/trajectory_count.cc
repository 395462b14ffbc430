#include "mcmc/adapt/trajectory_count.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

constexpr int round_length = 75;
// In trajectories for an effective draw. Warm-up sees only the quicker part of slow mixing, so it
// aims at three draws for an effective one, although ten would do.
constexpr double too_slow = 8;
constexpr double quick = 3;
constexpr double aim = 3;
constexpr int count_for_a_closer_look = 4;

}  // namespace

TrajectoryCount::TrajectoryCount(std::size_t dimension, int max_depth, int transitions)
    : transitions_(transitions),
      most_steps_(std::ldexp(1, max_depth)),
      positions_(dimension),
      squared_jumps_(dimension),
      spreads_(dimension) {}

void TrajectoryCount::remember(const FisherWindow& window) {
  for (std::size_t i = 0; i < spreads_.size(); ++i) spreads_[i] = window.spread(i);
}

// Of the slowest coordinate, as if it were autoregressive.
double TrajectoryCount::trajectories_per_effective_draw(bool with_memory) const {
  const double jumps = positions_.count() - 1;
  double draws = 1;
  for (std::size_t i = 0; i < squared_jumps_.size(); ++i)
    draws = std::fmax(draws, 4 * std::fmax(positions_.variance(i), with_memory ? spreads_[i] : 0) *
                                     jumps / squared_jumps_[i] -
                                 1);
  return 1 + (draws - 1) * trajectories_ / positions_.count();
}

int TrajectoryCount::observe(const Transition& made, std::span<const double> position) {
  if (is_settled_) return count_;
  for (std::size_t i = 0; positions_.count() > 0 && i < position.size(); ++i)
    squared_jumps_[i] += (position[i] - last_position_[i]) * (position[i] - last_position_[i]);
  positions_.add(position);
  last_position_.assign(position.begin(), position.end());
  steps_ += made.stats.leapfrog_steps;
  trajectories_ += count_;
  if (positions_.count() % round_length != 0) return count_;

  const double slowness = trajectories_per_effective_draw(false);
  const bool is_suspect = positions_.count() == round_length && transitions_ >= 2 * round_length &&
                          trajectories_per_effective_draw(true) > too_slow;
  const double wanted = std::max<double>(slowness > too_slow ? slowness / aim : 1,
                                         is_suspect ? count_for_a_closer_look : 1);
  count_ = std::max(1, static_cast<int>(std::min(wanted, most_steps_ * trajectories_ / steps_)));
  is_settled_ = slowness < quick && !is_suspect;
  return count_;
}

}  // namespace tracery::mcmc
