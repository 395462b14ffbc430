#include "mcmc/adapt/step_size_tuner.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

// One unstable transition in a hundred halves the rejection aimed for. The floor is for hard
// boundaries, which no step size avoids.
constexpr double halving_instability = 0.01;
constexpr double least_share_of_rejection = 0.25;
constexpr double memory = 0.3;  // the weight that counts keep under a new metric
constexpr int enough_updates = 10;
constexpr double max_log_ratio = 200;  // keeps a stuck chain's step size above zero

}  // namespace

StepSizeTuner::StepSizeTuner(double step_size, double target_accept)
    : target_accept_(target_accept), first_step_size_(step_size) {}

void StepSizeTuner::restart(double step_size) {
  first_step_size_ = step_size;
  log_ratio_ = mean_log_ratio_ = 0;
  updates_ = 0;
  transitions_ *= memory;
  unstable_transitions_ *= memory;
}

double StepSizeTuner::wanted_rejection() const {
  const double instability = unstable_transitions_ / transitions_;
  return (1 - target_accept_) *
         std::max(least_share_of_rejection, 1 / (1 + instability / halving_instability));
}

double StepSizeTuner::update(const Transition& made) {
  ++transitions_;
  if (is_unstable(made)) ++unstable_transitions_;

  // Rejection grows about as the square of the step size, so this is a damped Newton step.
  const double count = ++updates_;
  const double newton = 0.5 * (1 - (1 - made.stats.accept_stat) / wanted_rejection());
  const double change = std::max(-1.0, newton * std::pow(count + 1, -0.75));
  log_ratio_ = std::clamp(log_ratio_ + change, -max_log_ratio, max_log_ratio);
  mean_log_ratio_ += 2 / (count + 1) * (log_ratio_ - mean_log_ratio_);  // later ones weigh more
  return first_step_size_ * std::exp(log_ratio_);
}

double StepSizeTuner::settled_step_size() const {
  // A few lucky transitions may not raise it.
  return first_step_size_ *
         std::exp(updates_ < enough_updates ? std::min(mean_log_ratio_, 0.0) : mean_log_ratio_);
}

}  // namespace tracery::mcmc
