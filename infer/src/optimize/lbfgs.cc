#include "infer/src/optimize/lbfgs.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tracery::detail {
namespace {

// Relative to the log density. The first is near its rounding; the second is what a point must meet
// from which no step climbs.
constexpr double least_gain = 1e-15;
constexpr double stalled_gain = 1e-10;

// Wolfe's conditions.
constexpr double least_rise = 1e-4;
constexpr double most_slope = 0.9;
constexpr int most_trials = 60;

}  // namespace

Iterate::Iterate(Evaluator& evaluator, Vector at)
    : position(std::move(at)),
      gradient(position.size()),
      log_density(
          evaluator.log_density(span_of(position), {gradient.data(), span_of(position).size()})) {}

Lbfgs::Lbfgs(Evaluator& evaluator, std::span<const double> start, std::size_t memory)
    : evaluator_(evaluator),
      memory_(memory),
      iterate_(evaluator, Eigen::Map<const Vector>(start.data(), std::ssize(start))) {}

bool Lbfgs::step() {
  const double scale = std::max(1.0, std::abs(iterate_.log_density));
  const Vector way = direction();
  const double gain = way.dot(iterate_.gradient);
  if (gain <= least_gain * scale && (!secants_.empty() || gain == 0)) {
    has_converged_ = true;
    return false;
  }
  std::optional<Iterate> next = search_along(way);
  if (!next && !secants_.empty() && gain > stalled_gain * scale) {
    secants_.clear();
    next = search_along(direction());
  }
  if (!next) {
    has_converged_ = gain <= stalled_gain * scale;
    return false;
  }
  Secant secant{next->position - iterate_.position, iterate_.gradient - next->gradient, 0};
  secant.curvature = secant.step.dot(secant.fall);
  if (secant.curvature > 1e-12 * secant.step.norm() * secant.fall.norm()) {
    if (secants_.size() == memory_) secants_.pop_front();
    secants_.push_back(std::move(secant));
  }
  iterate_ = std::move(*next);
  return true;
}

// The two-loop recursion.
Vector Lbfgs::direction() const {
  Vector way = iterate_.gradient;
  if (secants_.empty()) return way / std::max(1.0, way.stableNorm());
  std::vector<double> shares(secants_.size());
  for (std::size_t k = secants_.size(); k-- > 0;) {
    shares[k] = secants_[k].step.dot(way) / secants_[k].curvature;
    way -= shares[k] * secants_[k].fall;
  }
  way *= secants_.back().curvature / secants_.back().fall.squaredNorm();
  for (std::size_t k = 0; k < secants_.size(); ++k) {
    way += (shares[k] - secants_[k].fall.dot(way) / secants_[k].curvature) * secants_[k].step;
  }
  return way;
}

// By bisection, which a point without a finite density does not mislead.
std::optional<Iterate> Lbfgs::search_along(const Vector& direction) const {
  const double slope = direction.dot(iterate_.gradient);
  std::optional<Iterate> best;
  double shorter = 0;
  double longer = INFINITY;
  double length = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    Iterate tried(evaluator_, iterate_.position + length * direction);
    if (!tried.is_finite() ||
        tried.log_density - iterate_.log_density < least_rise * length * slope) {
      longer = length;
    } else if (direction.dot(tried.gradient) <= most_slope * slope) {
      return tried;
    } else {
      shorter = length;
      best = std::move(tried);
    }
    length = std::isinf(longer) ? 2 * length : (shorter + longer) / 2;
  }
  return best;
}

}  // namespace tracery::detail
