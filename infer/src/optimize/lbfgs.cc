#include "optimize/lbfgs.h"

#include <algorithm>
#include <cmath>

namespace tracery::detail::inline infer {
namespace {

constexpr double least_step_gain = 1e-20;
constexpr std::int64_t most_idle_steps = 8;

// Wolfe's conditions.
constexpr double least_rise = 1e-4;
constexpr double most_slope = 0.9;
constexpr int most_trials = 150;
constexpr double narrowest_bracket = 1e-12;

}  // namespace

Lbfgs::Lbfgs(Evaluator& evaluator, Iterate start, Vector scales, std::size_t memory)
    : evaluator_(evaluator),
      memory_(memory),
      iterate_(std::move(start)),
      scales_(std::move(scales)) {
  for (Eigen::Index i = 0; memory == whole && i < scales_.size(); ++i) {
    if (scales_[i] > 0) free_.push_back(i);
  }
}

void Lbfgs::rescale(Vector scales) {
  scales_ = std::move(scales);
  idle_steps_ = 0;
}

bool Lbfgs::step() {
  // At kinks, a step that gains nothing still teaches the matrix one direction.
  if (idle_steps_ > most_idle_steps + std::ssize(free_)) return false;
  const Vector way = direction();
  if (!(way.dot(iterate_.gradient) > least_step_gain)) return false;
  std::optional<Iterate> next = search_along(way);
  if (!next) return false;
  const bool has_gained = next->log_density - iterate_.log_density > iterate_.rounding();
  idle_steps_ = has_gained ? 0 : idle_steps_ + 1;
  learn({next->position - iterate_.position,
         (scales_.array() > 0).select(iterate_.gradient - next->gradient, 0), 0});
  iterate_ = std::move(*next);
  return true;
}

void Lbfgs::learn(Secant secant) {
  secant.curvature = secant.step.dot(secant.fall);
  const Vector step = (scales_.array() > 0).select(secant.step.cwiseQuotient(scales_), 0);
  const Vector fall = secant.fall.cwiseProduct(scales_);
  if (!(secant.curvature > 1e-14 * step.norm() * fall.norm())) return;
  if (memory_ != whole) {
    if (secants_.size() == memory_) secants_.pop_front();
    secants_.push_back(std::move(secant));
    return;
  }
  if (inverse_.size() == 0) inverse_.setIdentity(std::ssize(free_), std::ssize(free_));
  const Vector s = step(free_);
  const Vector y = fall(free_);
  const Vector image = inverse_ * y;
  const Vector u = ((1 + y.dot(image) / secant.curvature) / 2 * s - image) / secant.curvature;
  for (Eigen::Index k = 0; k < s.size(); ++k) inverse_.col(k) += s[k] * u + u[k] * s;
}

Vector Lbfgs::direction() const {
  if (secants_.empty()) {
    Vector way = iterate_.gradient.cwiseProduct(scales_);
    if (inverse_.size() == 0) {
      way /= std::max(1.0, way.stableNorm());
    } else {
      way(free_) = Vector(inverse_ * Vector(way(free_)));
    }
    return way.cwiseProduct(scales_);
  }
  // The two-loop recursion.
  Vector way = iterate_.gradient;
  std::vector<double> shares(secants_.size());
  for (std::size_t k = secants_.size(); k-- > 0;) {
    shares[k] = secants_[k].step.dot(way) / secants_[k].curvature;
    way -= shares[k] * secants_[k].fall;
  }
  const Secant& last = secants_.back();
  way = way.cwiseProduct(scales_).cwiseProduct(scales_) *
        (last.curvature / last.fall.cwiseProduct(scales_).squaredNorm());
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
  for (int trial = 0; trial < most_trials && shorter < longer * (1 - narrowest_bracket); ++trial) {
    Iterate tried(evaluator_, iterate_.position + length * direction);
    if (std::isfinite(longer) && tried.position == iterate_.position) break;
    const double rise = tried.log_density - iterate_.log_density;
    const double slope_there = direction.dot(tried.gradient);
    // Where rounding hides the rise, the slopes tell it (Hager and Zhang 2005).
    const bool rises =
        std::abs(rise) <= iterate_.rounding() && length * slope <= iterate_.rounding()
            ? slope_there >= -most_slope * slope
            : rise >= least_rise * length * slope;
    if (!tried.is_finite() || !rises) {
      longer = length;
    } else if (slope_there <= most_slope * slope) {
      return tried;
    } else {
      shorter = length;
      best = std::move(tried);
    }
    length = std::isinf(longer) ? 2 * length : (shorter + longer) / 2;
  }
  return best;
}

}  // namespace tracery::detail::inline infer
