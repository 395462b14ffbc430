// Targets with densities written by hand, and moments to check their draws with.
#pragma once

#include <gtest/gtest.h>
#include <tracery/infer/nuts.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

namespace tracery::testing {

using Density = std::function<double(std::span<const double> x, std::span<double> gradient)>;

// Reports its position as the variable "x".
class AnalyticTarget : public Target, public Evaluator {
 public:
  AnalyticTarget(std::int64_t dimension, Density density)
      : variables_{{"x", {dimension}}}, density_(std::move(density)) {}

  std::size_t dimension() const override { return variables_[0].shape[0]; }
  const std::vector<Variable>& variables() const override { return variables_; }
  std::unique_ptr<Evaluator> evaluator() const override {
    return std::make_unique<AnalyticTarget>(*this);
  }
  double log_density(std::span<const double> x, std::span<double> gradient) override {
    return density_(x, gradient);
  }
  void constrain(std::span<const double> x, std::span<double> values) override {
    std::ranges::copy(x, values.begin());
  }

 protected:
  std::vector<Variable> variables_;

 private:
  Density density_;
};

inline double standard_normal(std::span<const double> x, std::span<double> gradient) {
  double log_density = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    log_density -= 0.5 * x[i] * x[i];
    gradient[i] = -x[i];
  }
  return log_density;
}

// A normal with that variance along (1, ..., 1), and 1 across it.
inline Density spiked_normal(double variance) {
  return [variance](std::span<const double> x, std::span<double> gradient) {
    const double mean = std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
    double log_density = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      gradient[i] = (1 - 1 / variance) * mean - x[i];
      log_density += x[i] * gradient[i] / 2;
    }
    return log_density;
  };
}

inline constexpr std::array adapt_modes{Adapt::automatic, Adapt::diag, Adapt::low_rank,
                                        Adapt::stan};

// A function of the position, at every draw.
inline std::vector<double> series(const Fit& fit,
                                  const std::function<double(const double* x)>& function) {
  const Array draws = fit["x"];
  const std::span<const double> values = draws.reals();
  std::vector<double> results;
  for (std::size_t i = 0; i < values.size(); i += draws.shape().back()) {
    results.push_back(function(&values[i]));
  }
  return results;
}

// Whether the mean is within four Monte Carlo errors of `expected`. The error comes from the means
// of consecutive batches, which allows for autocorrelation, and must itself be below `max_error`.
inline ::testing::AssertionResult has_mean(const std::vector<double>& series, double expected,
                                           double max_error) {
  constexpr int batches = 40;
  const std::ptrdiff_t length = std::ssize(series) / batches;
  double sum = 0;
  double squares = 0;
  for (int batch = 0; batch < batches; ++batch) {
    const auto begin = series.begin() + batch * length;
    const double excess = std::accumulate(begin, begin + length, 0.0) / length - expected;
    sum += excess;
    squares += excess * excess;
  }
  const double bias = sum / batches;
  const double error = std::sqrt((squares / batches - bias * bias) / (batches - 1));
  if (std::abs(bias) <= 4 * error && error <= max_error) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << "the mean is " << expected + bias << " +- " << error << ", not " << expected;
}

}  // namespace tracery::testing
