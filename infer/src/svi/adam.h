// Adam (Kingma and Ba 2015), with a schedule for its learning rate and a rule for when to stop.
#pragma once

#include <tracery/infer/svi.h>

#include <Eigen/Core>
#include <cmath>

#include "svi/step_units.h"

namespace tracery::detail::inline infer {

class Adam {
 public:
  using Numbers = Eigen::ArrayXd;

  // The options must outlive it.
  Adam(const SviOptions& options, Eigen::Index size);

  void set_units(const Numbers& units) { units_.set(units); }

  // Climbs along the gradient of the ELBO, which must be finite. Returns false once the run has
  // converged, and then leaves the params at their recent mean.
  bool step(Numbers& params, const Numbers& gradient, double loss);
  // From params that have no finite loss, goes half of the way back to those of the least loss.
  void step_back(Numbers& params);

 private:
  // Sums over the steps that are judged together.
  struct Window {
    explicit Window(Eigen::Index size)
        : gradients(Numbers::Zero(size)), squares(gradients), params(gradients) {}

    std::int64_t steps = 0;
    double mean_loss = 0;
    double loss_spread = 0;  // the sum of squares around the mean
    Numbers gradients, squares, params;
  };

  double learning_rate() const;
  void forget_stale_gradients();
  bool has_stalled() const;
  bool close_window(Numbers& params);

  const SviOptions& options_;
  std::int64_t steps_ = 0;
  Numbers mean_, variance_;
  Numbers move_;            // the last
  Numbers recent_squares_;  // of the gradient, summed since the last review
  StepUnits units_;         // 1 under a schedule other than plateau
  double least_loss_ = INFINITY;
  Numbers best_params_;
  int halvings_ = 0;
  Window window_;
  double last_loss_;
};

}  // namespace tracery::detail::inline infer
