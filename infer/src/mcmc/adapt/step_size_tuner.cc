#include "mcmc/adapt/step_size_tuner.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

constexpr int enough_updates = 10;
constexpr double max_log_ratio = 200;  // keeps a stuck chain's step size above zero

}  // namespace

StepSizeTuner::StepSizeTuner(double step_size, double target_accept)
    : target_accept_(target_accept), first_step_size_(step_size), most_log_ratio_(max_log_ratio) {}

void StepSizeTuner::restart(double step_size, double largest) {
  *this = {step_size, target_accept_};
  most_log_ratio_ = std::min(max_log_ratio, std::log(largest / step_size));
}

double StepSizeTuner::update(double accept_stat) {
  // Rejection grows about as the square of the step size, so this is a damped Newton step.
  const double count = ++updates_;
  const double newton = 0.5 * (1 - (1 - accept_stat) / (1 - target_accept_));
  const double change = std::max(-1.0, newton * std::pow(count + 1, -0.75));
  log_ratio_ = std::clamp(log_ratio_ + change, -max_log_ratio, most_log_ratio_);
  mean_log_ratio_ += 2 / (count + 1) * (log_ratio_ - mean_log_ratio_);  // later ones weigh more
  return first_step_size_ * std::exp(log_ratio_);
}

double StepSizeTuner::settled_step_size() const {
  // A few lucky transitions may not raise it.
  return first_step_size_ *
         std::exp(updates_ < enough_updates ? std::min(mean_log_ratio_, 0.0) : mean_log_ratio_);
}

}  // namespace tracery::mcmc
