// Fits a generalised Pareto distribution to the largest weights, and puts its quantiles in their
// place.
#include <tracery/fit/psis.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "comparison/pareto_tail.h"
#include "core/origin.h"

namespace tracery {
namespace detail::inline fit {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::int64_t draws_per_tail_draw = 5;

struct Pareto {
  double k;
  double scale;

  double quantile(double probability) const {
    const double exponential = -std::log1p(-probability);
    return scale * (k == 0 ? exponential : std::expm1(k * exponential) / k);
  }
};

// One logarithm serves a product of several terms, unless that would lose their digits or overflow.
double sum_of_log1p(std::span<const double> ascending, double ratio) {
  constexpr std::size_t most_factors = 16;
  const double largest = std::abs(ratio * ascending.back());
  double total = 0;
  if (largest < 1e-2 || largest > 1e15) {
    for (const double x : ascending) total += std::log1p(ratio * x);
    return total;
  }
  for (std::size_t first = 0; first < ascending.size(); first += most_factors) {
    double product = 1;
    for (const double x :
         ascending.subspan(first, std::min(most_factors, ascending.size() - first)))
      product *= 1 + ratio * x;
    total += std::log(product);
  }
  return total;
}

// The likeliest distribution among those with k / scale = ratio.
Pareto likeliest(std::span<const double> excesses, double ratio) {
  const double total = ratio == 0 ? std::accumulate(excesses.begin(), excesses.end(), 0.0)
                                  : sum_of_log1p(excesses, ratio);
  const double mean = total / excesses.size();
  return ratio == 0 ? Pareto{0, mean} : Pareto{mean, mean / ratio};
}

// Zhang and Stephens (2009): the posterior mean of that ratio over a grid. The excesses ascend.
Pareto fit_pareto(std::span<const double> excesses) {
  const auto count = static_cast<double>(excesses.size());
  const double quartile = excesses[(excesses.size() + 2) / 4 - 1];
  const std::size_t points = 30 + static_cast<std::size_t>(std::sqrt(count));
  std::vector<double> ratios(points);
  std::vector<double> log_likelihoods(points);
  for (std::size_t j = 0; j < points; ++j) {
    ratios[j] = (std::sqrt(points / (j + 0.5)) - 1) / (3 * quartile) - 1 / excesses.back();
    const auto [k, scale] = likeliest(excesses, ratios[j]);
    log_likelihoods[j] = -count * (std::log(scale) + k + 1);
  }
  const double total = log_sum_exp(log_likelihoods);
  double ratio = 0;
  for (std::size_t j = 0; j < points; ++j) {
    ratio += ratios[j] * std::exp(log_likelihoods[j] - total);
  }
  Pareto fit = likeliest(excesses, ratio);
  // A short tail says little, so a prior worth this many draws pulls k towards 1/2.
  constexpr double prior_draws = 10;
  fit.k = (count * fit.k + prior_draws / 2) / (count + prior_draws);
  return fit;
}

std::int64_t tail_length(std::int64_t draws, double r_eff) {
  const std::int64_t longest = draws / draws_per_tail_draw;
  const std::int64_t shortest = least_draws_to_smooth / draws_per_tail_draw;
  return static_cast<std::int64_t>(
      std::clamp<double>(3 * std::sqrt(draws / r_eff), shortest, longest));
}

// The largest log weight is 0.
double smooth_tail(std::span<double> log_weights, std::int64_t length) {
  std::vector<std::size_t> order(log_weights.size());
  std::iota(order.begin(), order.end(), 0);
  const auto weight_at = [&](std::size_t draw) { return log_weights[draw]; };
  const auto below_tail = order.end() - length - 1;
  std::ranges::nth_element(order, below_tail, {}, weight_at);
  const std::span<std::size_t> tail(below_tail + 1, order.end());
  std::ranges::sort(tail, {}, weight_at);
  if (std::exp(log_weights[tail.front()]) == 1) return -infinity;

  const double cutoff = log_weights[*below_tail];
  std::vector<double> excesses(tail.size());
  std::ranges::transform(tail, excesses.begin(), [&](std::size_t draw) {
    return -std::exp(log_weights[draw]) * std::expm1(cutoff - log_weights[draw]);
  });
  // The fit fails if a quarter of the tail ties with the cutoff, or is too small for a double.
  const Pareto fit = fit_pareto(excesses);
  if (!std::isfinite(fit.k) || !(fit.scale > 0)) return infinity;
  for (std::size_t i = 0; i < tail.size(); ++i) {
    const double weight = std::exp(cutoff) + fit.quantile((i + 0.5) / tail.size());
    log_weights[tail[i]] = std::min(std::log(weight), 0.0);
  }
  return fit.k;
}

void subtract(std::span<double> values, double amount) {
  for (double& value : values) value -= amount;
}

}  // namespace

double smooth_log_weights(std::span<double> log_weights, double r_eff) {
  subtract(log_weights, std::ranges::max(log_weights));
  const double k = smooth_tail(log_weights, tail_length(std::ssize(log_weights), r_eff));
  subtract(log_weights, log_sum_exp(log_weights));
  return k;
}

double highest_good_k(std::int64_t draws) { return std::min(1 - 1 / std::log10(draws), 0.7); }

void check_r_eff(const char* function, double r_eff) {
  if (!(r_eff > 0 && r_eff < infinity)) {
    throw Error(text(function, ": r_eff must be positive and finite, not ", r_eff));
  }
}

double log_sum_exp(std::span<const double> values) {
  const double largest = std::ranges::max(values);
  double total = 0;
  for (const double value : values) total += std::exp(value - largest);
  return largest + std::log(total);
}

}  // namespace detail::inline fit

Psis psis(const Array& log_weights, const PsisOptions& options) {
  using detail::text;
  detail::check_r_eff("psis", options.r_eff);
  if (log_weights.rank() != 1 || log_weights.size() < detail::least_draws_to_smooth) {
    throw Error(text("psis: needs a vector of at least ", detail::least_draws_to_smooth,
                     " log weights, not shape ", log_weights.shape()));
  }
  std::vector<double> smoothed = log_weights.to_vector();
  const auto bad =
      std::ranges::find_if_not(smoothed, [](double x) { return x < detail::infinity; });
  if (bad != smoothed.end()) {
    throw Error(text("psis: log weight ", bad - smoothed.begin(), " is ", *bad));
  }
  if (std::isinf(std::ranges::max(smoothed))) throw Error("psis: every weight is zero");
  const double k = detail::smooth_log_weights(smoothed, options.r_eff);
  return {Array(std::move(smoothed), log_weights.shape()), k,
          detail::highest_good_k(log_weights.size())};
}

}  // namespace tracery
