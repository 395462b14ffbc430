// Adam (Kingma and Ba 2015), with a schedule for its learning rate and a rule for when to stop.
#pragma once

#include <tracery/infer/svi.h>

#include <Eigen/Core>

namespace tracery::detail {

class Adam {
 public:
  using Numbers = Eigen::ArrayXd;

  // The options must outlive it.
  Adam(const SviOptions& options, Eigen::Index size);

  // Climbs along the gradient of the ELBO, which must be finite. Returns false once the run has
  // converged, and then leaves the params at their recent mean.
  bool step(Numbers& params, const Numbers& gradient, double loss);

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
  bool has_stalled() const;
  bool close_window(Numbers& params);

  const SviOptions& options_;
  std::int64_t steps_ = 0;
  Numbers mean_, variance_;
  int halvings_ = 0;
  Window window_;
  double last_loss_;
};

}  // namespace tracery::detail
