#include "mcmc/adapt/trajectory_count.h"

#include <algorithm>
#include <cmath>

#include <cstdio>       //DUMP
#include "mcmc/tune.h"  //DUMP

namespace tracery::mcmc {
namespace {

constexpr int round_length = 75;
// Draws for an effective draw. A round sees only the quicker part of slow mixing, so these are well
// below the 10 at which a run of 1,000 draws gets a warning.
constexpr double too_slow = 8;
constexpr double slowness_aimed_for = 3;
constexpr double most_growth = 4;  // in a round

}  // namespace

TrajectoryCount::TrajectoryCount(std::size_t dimension, int max_depth)
    : most_steps_(std::ldexp(1, max_depth)), positions_(dimension), squared_jumps_(dimension) {}

// Of the slowest coordinate, as if it were autoregressive.
double TrajectoryCount::draws_per_effective_draw() const {
  double worst = 0;
  for (std::size_t i = 0; i < squared_jumps_.size(); ++i)
    worst =
        std::fmax(worst, 4 * positions_.variance(i) * (round_length - 1) / squared_jumps_[i] - 1);
  return worst;
}

int TrajectoryCount::observe(const Transition& made, std::span<const double> position) {
  if (is_settled_) return count_;
  for (std::size_t i = 0; positions_.count() > 0 && i < position.size(); ++i)
    squared_jumps_[i] += (position[i] - last_position_[i]) * (position[i] - last_position_[i]);
  positions_.add(position);
  last_position_.assign(position.begin(), position.end());
  steps_ += made.stats.leapfrog_steps;
  if (positions_.count() < round_length) return count_;

  const double slowness = draws_per_effective_draw();
  if (TUNE(DBG, 0)) std::printf("count %d slowness %.1f\n", count_, slowness);  // DUMP
  if (slowness > (count_ == 1 ? too_slow : too_slow / 2)) {
    const double growth =
        std::min({slowness / slowness_aimed_for, most_growth, most_steps_ * round_length / steps_});
    count_ = std::max(count_, static_cast<int>(count_ * growth));
  }
  is_settled_ = slowness < slowness_aimed_for;
  positions_ = VarianceWindow(position.size());
  std::ranges::fill(squared_jumps_, 0);
  steps_ = 0;
  return count_;
}

}  // namespace tracery::mcmc
