#include "mcmc/adapt/variance_window.h"

#include <cmath>

namespace tracery::mcmc {
namespace {

// As in Stan, a small variance counts as a few more draws, which keeps the estimate positive. Here
// it is a fraction of the estimate before and not of 1, so that it does not swamp a tiny scale.
constexpr double prior_draws = 5;
constexpr double prior_fraction = 1e-3;

}  // namespace

void VarianceWindow::add(std::span<const double> position) {
  const double share = 1.0 / ++count_;
  for (std::size_t i = 0; i < position.size(); ++i) {
    const double deviation = position[i] - means_[i];
    means_[i] += share * deviation;
    squares_[i] += deviation * (position[i] - means_[i]);
  }
}

void VarianceWindow::close(Metric& metric) {
  std::vector<double> variances(metric.variances().begin(), metric.variances().end());
  for (std::size_t i = 0; count_ >= 2 && i < squares_.size(); ++i) {
    const double prior = prior_fraction * variances[i];
    const double estimate = (count_ * variance(i) + prior_draws * prior) / (count_ + prior_draws);
    if (std::isnormal(estimate)) variances[i] = estimate;
  }
  metric = Metric(variances);
  *this = VarianceWindow(squares_.size());
}

}  // namespace tracery::mcmc
