#include "svi/adam.h"

#include <cmath>
#include <numbers>

namespace tracery::detail::inline infer {
namespace {

constexpr double epsilon = 1e-8;
// Smaller steps take longer to show their progress.
constexpr double first_window = 100;
constexpr double window_growth = 1.3;
constexpr int steps_a_review = 16;

}  // namespace

Adam::Adam(const SviOptions& options, Eigen::Index size)
    : options_(options),
      mean_(Numbers::Zero(size)),
      variance_(mean_),
      move_(mean_),
      recent_squares_(mean_),
      units_(size),
      window_(size),
      last_loss_(INFINITY) {}

double Adam::learning_rate() const {
  const double first = options_.learning_rate;
  const double last = options_.final_learning_rate;
  const double done = static_cast<double>(steps_) / std::max(options_.steps - 1, 1);
  switch (options_.schedule) {
    case Schedule::plateau:
      return std::ldexp(first, -halvings_);
    case Schedule::exponential:
      return first * std::pow(last / first, done);
    case Schedule::cosine:
      return std::lerp(last, first, (1 + std::cos(std::numbers::pi * done)) / 2);
    default:
      return first;
  }
}

bool Adam::step(Numbers& params, const Numbers& gradient, double loss) {
  const double clip =
      options_.clip_norm ? std::min(1.0, *options_.clip_norm / gradient.matrix().norm()) : 1;
  const double rate = learning_rate();
  const auto count = static_cast<double>(++steps_);
  const double beta1 = options_.beta1;
  const double beta2 = options_.beta2;
  const double size = rate / (1 - std::pow(beta1, count));
  const double unbias = 1 / (1 - std::pow(beta2, count));
  mean_ = beta1 * mean_ + (1 - beta1) * clip * gradient;
  variance_ = beta2 * variance_ + (1 - beta2) * (clip * gradient).square();
  if (loss < least_loss_) {
    least_loss_ = loss;
    best_params_ = params;
  }
  if (options_.schedule == Schedule::plateau) units_.add(params, gradient, move_);
  move_ = size * units_.values() * mean_ / ((variance_ * unbias).sqrt() + epsilon);
  params += move_;
  if (options_.schedule != Schedule::plateau) return true;

  recent_squares_ += (clip * gradient).square();
  if (steps_ % steps_a_review == 0) {
    forget_stale_gradients();
    units_.follow_drifts(params);
  }
  window_.gradients += clip * gradient;
  window_.squares += (clip * gradient).square();
  window_.params += params;
  const double surprise = loss - window_.mean_loss;
  window_.mean_loss += surprise / static_cast<double>(++window_.steps);
  window_.loss_spread += surprise * (loss - window_.mean_loss);
  return static_cast<double>(window_.steps) < first_window * std::pow(window_growth, halvings_) ||
         close_window(params);
}

void Adam::step_back(Numbers& params) {
  if (steps_ == 0) return;
  params = (params + best_params_) / 2;
  if (options_.schedule == Schedule::plateau) units_.halve();
}

// Far from its optimum a param may meet a gradient of 1e100, which would halt it for good.
void Adam::forget_stale_gradients() {
  constexpr double stale_ratio = 1e6;
  const Numbers recent = recent_squares_ / steps_a_review;
  const Eigen::Array<bool, Eigen::Dynamic, 1> is_stale =
      recent > 0 && variance_ > stale_ratio * recent;
  recent_squares_.setZero();
  if (!is_stale.any()) return;
  variance_ = is_stale.select(recent, variance_);
  mean_ = is_stale.select(0, mean_);
  units_.forget(is_stale);
}

// A noisy loss can hide progress, which then still shows as a gradient that keeps its sign.
bool Adam::has_stalled() const {
  if (last_loss_ - window_.mean_loss > options_.tolerance) return false;
  const double error = std::sqrt(window_.loss_spread) / static_cast<double>(window_.steps);
  if (error < options_.tolerance / 10) return true;
  // About the largest squared z-score among as many that are pure noise.
  const double chance = 2 * std::log(window_.gradients.size()) + 6;
  return (window_.gradients.square() <= chance * window_.squares).all();
}

bool Adam::close_window(Numbers& params) {
  // The wandering falls with the learning rate, and must end within the width of the optimum.
  const double allowed = 0.5 * std::max(1.0, learning_rate() / options_.final_learning_rate);
  if (const bool is_under_way = units_.close_window(allowed); !is_under_way && has_stalled()) {
    ++halvings_;
    if (learning_rate() < options_.final_learning_rate) {
      params = window_.params / static_cast<double>(window_.steps);
      return false;
    }
  }
  last_loss_ = window_.mean_loss;
  window_ = Window(params.size());
  return true;
}

}  // namespace tracery::detail::inline infer
