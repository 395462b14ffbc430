#include "mcmc/geometry/coordinate_choice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mcmc/adapt/rank_choice.h"
#include "mcmc/geometry/shears.h"
#include "mcmc/geometry/stiffness.h"
#include "mcmc/starting_point.h"

namespace tracery::mcmc {
namespace {

// A fit of the centring takes few draws, so the window after it is left to the metric.
bool is_time_to_centre(std::size_t windows_left) {
  return windows_left % 2 == 1 && windows_left <= 5;
}
constexpr std::size_t least_draws_for_centring = 8;

// Below these, axes do as well, or there is little to gain.
constexpr std::size_t least_dimension_for_shears = 100;
constexpr double least_stiffness_for_shears = 1.5;
constexpr double least_steps_for_shears = 12;

// Evenly spaced, and with the latest.
std::vector<Point> draws_of(const FisherWindow& window, std::size_t dimension, std::size_t most) {
  const std::size_t count = std::min(most, window.stored());
  std::vector<Point> draws(count, Point(dimension));
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t start = ((k + 1) * window.stored() / count - 1) * dimension;
    std::ranges::copy(window.positions().subspan(start, dimension), draws[k].position.data());
    std::ranges::copy(window.gradients().subspan(start, dimension), draws[k].gradient.data());
  }
  return draws;
}

double mean_of(const std::vector<double>& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

// Steps grow with the mean stiffness. A scale that its effects hold in place moves as a random
// walk, and so takes as many draws as the variance of its gradient is too large.
double gain_of_centring(const std::vector<double>& before, const std::vector<double>& after,
                        const EffectLayout& layout) {
  std::vector<double> ratios(before.size());
  std::ranges::transform(before, after, ratios.begin(), std::divides());
  for (const EffectLayout::Latent& latent : layout.latents)
    std::ranges::fill(std::span(ratios).subspan(latent.first_coordinate, latent.size), 1);
  std::erase_if(ratios, [](double ratio) { return !(std::abs(ratio - 1) > 1e-6); });
  std::ranges::sort(ratios);
  // Among many local scales the extremes are chance, or a mode that the chain will leave.
  const std::size_t skipped = ratios.size() / 50;
  const double worst = ratios.empty() ? 1 : std::min(1.0, ratios[skipped]);
  const double best = ratios.empty() ? 1 : std::max(1.0, ratios[ratios.size() - 1 - skipped]);
  return mean_of(before) / mean_of(after) * std::pow(best * worst, 2);
}

}  // namespace

void CoordinateChoice::count(const Transition& made) {
  gradients_ += made.stats.leapfrog_steps;
  usual_steps_ += (made.stats.leapfrog_steps - usual_steps_) / 16;
}

double CoordinateChoice::added_cost(const Coordinates& coordinates, const Effects* effects) {
  return cost_of(coordinates.shears) + (coordinates.centring.elements() > 0 ? effects->cost() : 0);
}

double CoordinateChoice::price(std::size_t dimension, double cost_before, double cost_added) const {
  return 1 + cost_added / step_cost(own_cost_ + cost_before, dimension, 0);
}

// Takes the draws from the target's coordinates to those that it chooses.
Centring CoordinateChoice::choose_centring(std::vector<Point>& draws, ChangedEvaluator& evaluator) {
  const Effects& effects = *evaluator.effects();
  if (!centring_fit_) centring_fit_.emplace(effects.layout());
  const Coordinates tried{centring_fit_->fit(draws, evaluator)};
  evaluator.use(tried);
  std::vector<Point> centred;
  centred.reserve(draws.size());
  for (const Point& draw : draws) centred.push_back(evaluator.from_target(draw));
  const double gain =
      gain_of_centring(stiffness_of(draws), stiffness_of(centred), effects.layout());
  if (!(gain > price(draws[0].position.size(), 0, effects.cost()))) return Centring();
  draws = std::move(centred);
  return tried.centring;
}

// Takes the draws on from the centred coordinates.
std::vector<Shear> CoordinateChoice::choose_shears(std::vector<Point>& draws,
                                                   const Coordinates& centred,
                                                   ChangedEvaluator& evaluator) {
  const double stiffness = mean_of(stiffness_of(draws));
  if (!(stiffness > least_stiffness_for_shears)) return {};
  evaluator.use(centred);
  if (!pattern_) pattern_.emplace(draws, evaluator);
  std::vector<Shear> shears = pattern_->fit(draws);
  std::vector<Point> sheared = draws;
  for (Point& draw : sheared) shear(shears, draw);
  const double gain = stiffness / mean_of(stiffness_of(sheared));
  const double cost = added_cost(centred, evaluator.effects());
  if (!(gain > price(draws[0].position.size(), cost, cost_of(shears)))) return {};
  draws = std::move(sheared);
  return shears;
}

bool CoordinateChoice::reconsider(std::size_t windows_left, FisherWindow& window, Chain& chain,
                                  ChangedEvaluator& evaluator) {
  const std::size_t dimension = chain.point.position.size();
  const Coordinates& old = chain.coordinates;
  const bool centres = evaluator.effects() != nullptr && is_time_to_centre(windows_left) &&
                       window.stored() >= least_draws_for_centring;
  // The pattern may take half as many gradients as the transitions have.
  const bool shears = may_shear_ && dimension >= least_dimension_for_shears &&
                      window.stored() >= SparsePattern::least_draws &&
                      gradients_ >= 2 * static_cast<double>(dimension) &&
                      (usual_steps_ > least_steps_for_shears || !old.shears.empty());
  if (!centres && !shears) return false;

  const Point current = evaluator.to_target(chain.point.position.span());
  std::vector<Point> draws = draws_of(window, dimension, centres ? draws_for_centring : SIZE_MAX);
  for (Point& draw : draws) {
    if (centres && old.centring.elements() > 0) {
      draw = evaluator.to_target(draw.position.span());
    } else {
      unshear(old.shears, draw);
    }
  }
  Coordinates chosen{centres ? choose_centring(draws, evaluator) : old.centring};
  if (chosen.centring.elements() != old.centring.elements()) pattern_.reset();
  if (shears) chosen.shears = choose_shears(draws, chosen, evaluator);

  const bool is_same = chosen.shears.empty() && old.shears.empty() &&
                       chosen.centring.numbers == old.centring.numbers;
  evaluator.use(chosen);
  // Evaluated anew, so that the point is just what a resumed chain finds there.
  Point point =
      is_same ? chain.point : Point(evaluator.from_target(current).position.span(), evaluator);
  evaluator.use(chain.coordinates);
  if (is_same || !is_finite(point)) return false;
  chain.coordinates = std::move(chosen);
  chain.point = std::move(point);
  window = FisherWindow(dimension, draws.size(), draws.size());
  for (const Point& draw : draws) window.add(draw);
  return true;
}

}  // namespace tracery::mcmc
