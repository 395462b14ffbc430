// Chooses a trajectory's draw as its points arrive, with weights exp(-energy): in proportion to
// weight within one doubling, and then favouring the new half over all before it.
#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "mcmc/random_stream.h"

namespace tracery::mcmc {

template <class Choice>
class Selection {
 public:
  // The start has weight 1.
  explicit Selection(Choice start) : chosen_(std::move(start)) {}

  // Adds a point to the doubling under way. Returns min(1, its weight), its acceptance probability,
  // so that one exp serves both.
  double add(const Choice& point, double log_weight, RandomStream& random) {
    if (log_weight > log_unit_ + max_log_weight) [[unlikely]] {
      change_unit(log_weight);
    }
    const double weight = std::exp(log_weight - log_unit_);
    new_weight_ += weight;
    // A candidate met at total w lasts until total W with probability w / W. Drawing the total at
    // which it is replaced takes one random number for each candidate, not one for each point.
    if (new_weight_ > replace_above_) {
      candidate_ = point;
      replace_above_ = new_weight_ / random.uniform();
    }
    return std::min(1.0, log_unit_ == 0 ? weight : std::exp(log_weight));
  }

  // Makes the doubling part of the trajectory. Until then its points cannot be chosen.
  void accept_doubling(RandomStream& random) {
    if (new_weight_ > old_weight_ * random.uniform()) chosen_ = std::move(candidate_);
    old_weight_ += std::exchange(new_weight_, 0);
    replace_above_ = 0;
  }

  const Choice& chosen() const { return chosen_; }

 private:
  // Far from the typical set the energy can fall by more than exp can express.
  static constexpr double max_log_weight = 500;

  void change_unit(double log_unit) {
    const double factor = std::exp(log_unit_ - log_unit);
    old_weight_ *= factor;
    new_weight_ *= factor;
    replace_above_ *= factor;
    log_unit_ = log_unit;
  }

  Choice chosen_;
  Choice candidate_{};
  double log_unit_ = 0;  // the weights below are multiples of exp(log_unit_)
  double old_weight_ = 1;
  double new_weight_ = 0;
  double replace_above_ = 0;
};

}  // namespace tracery::mcmc
