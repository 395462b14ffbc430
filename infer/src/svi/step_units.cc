#include "svi/step_units.h"

#include <algorithm>
#include <cmath>

namespace tracery::detail::inline infer {
namespace {

// A param that nears a bound drifts for ever, with ever less to gain. Below this it is left alone.
constexpr double least_stake = 1e-12;
constexpr double most_shrinkage = 1e3;  // in one window

}  // namespace

StepUnits::StepUnits(Eigen::Index size)
    : units_(Numbers::Ones(size)),
      pulls_(Numbers::Zero(size)),
      squares_(pulls_),
      last_drifts_(pulls_),
      has_grown_(pulls_ != 0),
      first_params_(pulls_),
      offsets_(pulls_),
      gradients_(pulls_),
      products_(pulls_) {}

void StepUnits::add(const Numbers& params, const Numbers& gradient, const Numbers& last_move) {
  // A grown step that has ended on a steep rise must not be repeated.
  if (has_large_) {
    const auto has_leapt = units_ > 1 && gradient * last_move < -1;
    last_drifts_ = has_leapt.select(0, last_drifts_);
    units_ = has_leapt.select((units_ / 2).max(1), units_);
  }
  if (steps_++ == 0) first_params_ = params;
  pulls_ += gradient;
  squares_ += gradient.square();
  offsets_ += params - first_params_;
  gradients_ += gradient;
  products_ += gradient * (params - first_params_);
}

void StepUnits::follow_drifts(const Numbers& params) {
  // Beyond the largest squared z-score among as many that are pure noise.
  const double chance = 2 * std::log(units_.size()) + 10;
  for (Eigen::Index i = 0; i < units_.size(); ++i) {
    if (!(pulls_[i] * pulls_[i] > chance * squares_[i])) continue;
    const double typical = squares_[i] / std::abs(pulls_[i]);
    const double drift = std::copysign(1.0, pulls_[i]);
    if (drift == -last_drifts_[i]) {
      units_[i] = std::max(units_[i] / 2, std::min(units_[i], 1.0));
    } else if (drift == last_drifts_[i] && typical * (1 + std::abs(params[i])) > least_stake) {
      units_[i] *= 2;
      has_grown_[i] = true;
      has_large_ = has_large_ || units_[i] > 1;
    }
    last_drifts_[i] = drift;
    pulls_[i] = squares_[i] = 0;
  }
}

void StepUnits::forget(const Eigen::Array<bool, Eigen::Dynamic, 1>& params) {
  pulls_ = params.select(0, pulls_);
  squares_ = params.select(0, squares_);
}

// The gradient's noise is independent of where a param stands. So their covariance is minus the
// param's variance, in units of the width of its optimum.
bool StepUnits::close_window(double allowed) {
  const auto count = static_cast<double>(steps_);
  const Numbers excess = (gradients_ / count * offsets_ - products_) / (count * allowed);
  units_ /= (excess > 1 && !has_grown_).select(excess.sqrt().min(most_shrinkage), 1);
  const bool has_grown = has_grown_.any();
  has_grown_.setConstant(false);
  steps_ = 0;
  for (Numbers* sums : {&pulls_, &squares_, &offsets_, &gradients_, &products_}) sums->setZero();
  return has_grown;
}

}  // namespace tracery::detail::inline infer
