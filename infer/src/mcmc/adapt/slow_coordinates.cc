#include "mcmc/adapt/slow_coordinates.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

constexpr int round_length = 75;
// In trajectories for an effective draw. Warm-up sees only the quicker part of slow mixing, so it
// aims at three draws for an effective one, although ten would do.
constexpr double too_slow = 12;
constexpr double quick = 3;
constexpr double aim = 3;
// A step this small shows a curvature that changes from place to place. There a chain may sit in
// one place for all of warm-up, so a wide spread in its earlier draws is reason enough to take
// more.
constexpr double small_step = 0.25;
constexpr double suspect = 8;
constexpr double count_on_suspicion = 12;
// Chains decide alone, and the one with the fewest limits them all.
constexpr double most_trajectories = 24;
constexpr double most_widening = 4;  // of a variance, in a round

}  // namespace

SlowCoordinates::SlowCoordinates(std::size_t dimension, int max_depth, int transitions)
    : transitions_(transitions),
      most_steps_(std::ldexp(1, max_depth)),
      positions_(dimension),
      squared_jumps_(dimension),
      earlier_variances_(dimension) {}

void SlowCoordinates::remember(const FisherWindow& window) {
  for (std::size_t i = 0; i < earlier_variances_.size(); ++i)
    earlier_variances_[i] = window.spread(i);
}

void SlowCoordinates::observe(const Transition& made, Chain& chain) {
  if (is_settled_) return;
  const std::span<const double> position = chain.point.position.span();
  for (std::size_t i = 0; i < last_position_.size(); ++i)
    squared_jumps_[i] += (position[i] - last_position_[i]) * (position[i] - last_position_[i]);
  positions_.add(position);
  last_position_.assign(position.begin(), position.end());
  steps_ += made.stats.leapfrog_steps;
  trajectories_ += chain.trajectories;
  if (positions_.count() % round_length == 0) end_round(chain);
}

// The trajectories for an effective draw, as if the coordinate were autoregressive.
double SlowCoordinates::slowness(std::size_t coordinate, double variance) const {
  const double draws = 4 * variance * (positions_.count() - 1) / squared_jumps_[coordinate] - 1;
  return 1 + (draws - 1) * trajectories_ / positions_.count();
}

void SlowCoordinates::end_round(Chain& chain) {
  const bool has_small_steps = chain.step_size < small_step;
  std::vector<double> variances(chain.metric.variances().begin(), chain.metric.variances().end());
  double slowest = 1;
  for (std::size_t i = 0; i < variances.size(); ++i) {
    slowest = std::fmax(slowest, slowness(i, positions_.variance(i)));
    const double seen = std::fmax(positions_.variance(i), earlier_variances_[i]);
    if (!has_small_steps || !(slowness(i, seen) > suspect)) continue;
    is_suspect_ = true;
    variances[i] = std::clamp(seen, variances[i], most_widening * variances[i]);
  }
  // The step size needs another round to follow.
  if (is_suspect_ && positions_.count() + round_length <= transitions_)
    chain.metric = Metric(variances, chain.metric.axes());

  const double wanted =
      std::max(slowest > too_slow ? slowest / aim : 1, is_suspect_ ? count_on_suspicion : 1);
  const double affordable = most_steps_ * trajectories_ / steps_;
  chain.trajectories =
      std::max(1, static_cast<int>(std::min({wanted, affordable, most_trajectories})));
  is_settled_ = slowest < quick && !has_small_steps;
}

}  // namespace tracery::mcmc
