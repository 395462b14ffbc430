#include "mcmc/adapt/rank_choice.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tracery::mcmc {
namespace {

constexpr std::size_t smallest_search = 8;
constexpr double clear_gain = 1.1;
constexpr double price_of_axis = 0.003;  // a share of the cost, so that noise earns no axis

double fit_cost(std::size_t dimension, std::size_t draws, std::size_t rank) {
  const auto d = static_cast<double>(dimension);
  const auto n = static_cast<double>(draws);
  const auto k = static_cast<double>(rank);
  const double decompositions = 40 * k * k * (k + 25);
  if (rank == dimension) return 12 * n * d * (d + 4) + decompositions;
  return 40 * n * d * (k + 4) + 40 * d * k * k + 2 * decompositions;
}

std::size_t affordable_rank(std::size_t dimension, std::size_t draws, double budget) {
  if (dimension <= max_rank && draws >= dimension + dimension / 4 + 4 &&
      fit_cost(dimension, draws, dimension) <= budget) {
    return dimension;
  }
  for (std::size_t rank = std::min({draws / 4, dimension / 2, max_rank}); rank >= smallest_search;
       --rank) {
    if (fit_cost(dimension, draws, rank) <= budget) return rank;
  }
  return 0;
}

}  // namespace

double step_cost(double gradient_cost, std::size_t dimension, std::size_t rank) {
  const std::size_t padded_rank = (rank + Vector::lanes - 1) / Vector::lanes * Vector::lanes;
  return gradient_cost +
         static_cast<double>(600 + 14 * dimension + padded_rank * (30 + 2 * dimension));
}

std::size_t rank_to_search(std::size_t dimension, std::size_t draws, std::size_t rank_in_use,
                           double budget) {
  if (dimension < 2) return 0;
  const std::size_t most = affordable_rank(dimension, draws, budget);
  if (most == dimension) return most;
  // Far more axes than have paid so far are a gamble, which gets a part of the budget.
  return std::max(std::min(most, 2 * rank_in_use + smallest_search),
                  affordable_rank(dimension, draws, budget / 4));
}

// Steps for an effective draw go as the widest scale over the step size, and the step size as the
// sum of the precisions' squares to the power -1/4. An axis that the metric takes has variance 1.
std::vector<Axis> worthwhile_axes(const LowRankFit& fit, double gradient_cost) {
  const std::vector<Axis>& axes = fit.axes;
  const std::size_t dimension = fit.variances.size();
  const double rest =
      static_cast<double>(dimension - axes.size()) * std::pow(fit.rest_stiffness, 2);

  double diagonal_cost = 0;
  double least_cost = std::numeric_limits<double>::infinity();
  std::size_t best_begin = 0;
  std::size_t best_end = axes.size();
  // The axes from `begin` to `end` are left out.
  for (std::size_t begin = 0; begin <= axes.size(); ++begin) {
    double stiffness = rest;
    for (std::size_t end = begin; end <= axes.size(); ++end) {
      const std::size_t rank = axes.size() - (end - begin);
      double widest = rank > 0 || rest > 0 ? fit.rest_stiffness : 0;
      if (end > begin) {
        const double variance = axes[end - 1].variance;
        stiffness += 1 / (variance * variance);
        widest = std::max(widest, variance);
      }
      const auto taken = static_cast<double>(rank);
      const double cost = std::sqrt(widest * std::sqrt(stiffness + taken)) *
                          step_cost(gradient_cost, dimension, rank) * (1 + price_of_axis * taken);
      if (rank == 0) diagonal_cost = cost;
      if (cost < least_cost) {
        least_cost = cost;
        best_begin = begin;
        best_end = end;
      }
    }
  }
  if (least_cost * clear_gain > diagonal_cost) return {};
  std::vector<Axis> chosen(axes.begin(), axes.begin() + static_cast<std::ptrdiff_t>(best_begin));
  chosen.insert(chosen.end(), axes.begin() + static_cast<std::ptrdiff_t>(best_end), axes.end());
  return chosen;
}

}  // namespace tracery::mcmc
