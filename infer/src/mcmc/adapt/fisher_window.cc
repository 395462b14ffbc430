#include "mcmc/adapt/fisher_window.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {
namespace {

// In equilibrium the estimate is at most the variance of the draws. Far more than that comes from
// a tail where the gradient hardly changes, and says little about the bulk.
constexpr double max_extrapolation = 25;

// Of a variance, by the gradient's size alone.
constexpr double max_growth = 100;

constexpr int long_window = 50;

// The product of the two variances is 1 for an independent normal. Where it is larger the
// coordinate mixes slowly, and gains more from a wider scale than the step size loses.
double widening(double product) { return product > 1 ? std::cbrt(std::sqrt(product)) : 1; }

}  // namespace

FisherWindow::FisherWindow(std::size_t dimension, std::size_t length, std::size_t capacity)
    : dimension_(dimension),
      length_(length),
      capacity_(std::min(capacity, length)),
      positions_(dimension),
      gradients_(dimension) {
  stored_positions_.reserve(capacity_ * dimension);
  stored_gradients_.reserve(capacity_ * dimension);
}

void FisherWindow::add(const Point& point, bool unhindered) {
  unhindered_ = unhindered_ && unhindered;
  const std::span<const double> position = point.position.span();
  const std::span<const double> gradient = point.gradient.span();
  positions_.add(position);
  gradients_.add(gradient);
  if (positions_.count() * capacity_ >= (stored() + 1) * length_) {
    stored_positions_.insert(stored_positions_.end(), position.begin(), position.end());
    stored_gradients_.insert(stored_gradients_.end(), gradient.begin(), gradient.end());
  }
}

std::vector<double> FisherWindow::variances(std::span<const double> before) const {
  std::vector<double> estimates(before.begin(), before.end());
  for (std::size_t i = 0; positions_.count() >= 2 && i < dimension_; ++i) {
    const double spread = positions_.variance(i);
    const double slope = gradients_.variance(i);
    // A density without edges has a variance of at least 1 over its mean squared gradient. That
    // holds the scale of a tail with a constant gradient, however little the draws have moved.
    const double square = slope + gradients_.mean(i) * gradients_.mean(i);
    const double least =
        unhindered_ && square > 0 ? std::min(1 / square, max_growth * before[i]) : 0;
    double estimate = std::max(spread, least);
    if (slope != 0) {
      estimate = std::sqrt(spread) / std::sqrt(slope);
      if (positions_.count() >= long_window) estimate *= widening(spread * slope);
      estimate = std::min(estimate, std::max(max_extrapolation * spread, least));
    }
    if (std::isnormal(estimate)) estimates[i] = estimate;
  }
  return estimates;
}

}  // namespace tracery::mcmc
