// Adam moves every param by about its learning rate a step, which suits scales near 1. These are
// units for those steps, one for each param. A unit doubles while the gradient keeps pulling one
// way, and shrinks where the steps leap over the optimum.
#pragma once

#include <Eigen/Core>
#include <cstdint>

namespace tracery::detail::inline infer {

class StepUnits {
 public:
  using Numbers = Eigen::ArrayXd;

  explicit StepUnits(Eigen::Index size);

  const Numbers& values() const { return units_; }
  void set(const Numbers& units) { units_ = units; }

  // The gradient is the one at those params, to which the last move has led.
  void add(const Numbers& params, const Numbers& gradient, const Numbers& last_move);
  // Grows the units of the params that drift. Meant for every few steps.
  void follow_drifts(const Numbers& params);
  // Leaves the earlier gradients of those params out of their test for a drift.
  void forget(const Eigen::Array<bool, Eigen::Dynamic, 1>& params);
  // Shrinks the units of the params whose wandering has cost more than `allowed` of the loss.
  // Returns whether any unit has grown since the last call.
  bool close_window(double allowed);
  void halve() { units_ /= 2; }

 private:
  Numbers units_;
  bool has_large_ = false;  // some unit has been above 1
  // Sums of the gradient and its square, since the window began or a drift was found.
  Numbers pulls_, squares_;
  Numbers last_drifts_;  // the sign of each param's latest, or 0
  Eigen::Array<bool, Eigen::Dynamic, 1> has_grown_;

  // Sums over the window. Offsets are from its first params, which keeps their digits.
  std::int64_t steps_ = 0;
  Numbers first_params_, offsets_, gradients_, products_;
};

}  // namespace tracery::detail::inline infer
