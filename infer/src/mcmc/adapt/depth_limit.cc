#include "mcmc/adapt/depth_limit.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

constexpr int first_depth = 3;
constexpr int slowest_growth = 25;  // transitions for each further level
constexpr int halving_begin = 150;  // a warm-up this short has nothing to spare
constexpr int full_length_period = 8;
constexpr int least_halved_depth = 1;

}  // namespace

DepthLimit::DepthLimit(int warmup, int halving_end, int max_depth)
    : halving_end_(halving_end),
      max_depth_(max_depth),
      transitions_per_level_(std::clamp(warmup / 30, 1, slowest_growth)) {}

bool DepthLimit::is_halved(std::int64_t transition) const {
  return transition >= halving_begin && transition < halving_end_ &&
         transition % full_length_period != 0;
}

int DepthLimit::at(std::int64_t transition) const {
  if (transition >= halving_end_) return max_depth_;
  std::int64_t depth = first_depth + transition / transitions_per_level_;
  if (is_halved(transition)) {
    depth = std::clamp<std::int64_t>(std::lround(usual_depth_) - 1, least_halved_depth, depth);
  }
  return static_cast<int>(std::min<std::int64_t>(depth, max_depth_));
}

void DepthLimit::observe(std::int64_t transition, const Transition& made) {
  if (is_halved(transition)) return;
  // A trajectory that found no U-turn is no reason to shorten the others.
  const int depth = made.stats.tree_depth + (made.depth_limited ? 1 : 0);
  usual_depth_ += 0.25 * (depth - usual_depth_);
}

}  // namespace tracery::mcmc
