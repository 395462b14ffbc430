#include "mcmc/adapt/second_start.h"

#include <utility>

#include "mcmc/adapt/climb.h"
#include "mcmc/starting_point.h"
#include "optimize/curvature.h"

namespace tracery::mcmc {
namespace {

constexpr std::size_t most_dimensions = 500;  // for a dense Hessian

// A low density alone proves nothing: the point may be on its way, or in a wide mode.
bool is_negligible(const Point& own, const Point& other, Evaluator& evaluator) {
  const double margin = 20 + static_cast<double>(own.position.size());
  if (other.log_density < own.log_density + margin) return false;
  const std::optional<double> mass = detail::log_mass_of_mode(evaluator, own.position.span());
  if (!mass) return false;
  return detail::log_mass_of_mode(evaluator, other.position.span()) > *mass + margin;
}

}  // namespace

void try_second_start(const Target& target, Evaluator& evaluator, Chain& chain, int gradients) {
  if (target.dimension() > most_dimensions) return;
  Point start = find_starting_point(target, evaluator, chain.random);
  Chain second{std::move(start), chain.random, Metric(target.dimension())};
  climb_to_bulk(evaluator, second, gradients);
  if (is_negligible(chain.point, second.point, evaluator)) chain = std::move(second);
}

}  // namespace tracery::mcmc
