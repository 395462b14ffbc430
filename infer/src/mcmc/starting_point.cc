#include "mcmc/starting_point.h"

#include <tracery/support/error.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include "model/initial_values.h"

namespace tracery::mcmc {
namespace {

constexpr double usual_radius = 2;
constexpr int usual_tries = 100;
constexpr int halvings = 6;
constexpr int tries_per_halving = 8;
constexpr double widest_radius = 1e12;

// Whether the last digits of the position decide the leading ones of the density or its gradient,
// as they do for a nearly singular matrix. No trajectory from such a point is accepted.
bool is_swamped_by_rounding(const Point& point, Evaluator& evaluator) {
  constexpr double nudge = 1e-14;
  constexpr double tolerance = 1e-4;
  Point near = point;
  for (double& x : near.position.span()) x *= 1 + nudge;
  near.evaluate(evaluator);
  if (!is_finite(near)) return true;
  double steepest = 1;
  double change = 0;
  for (std::size_t i = 0; i < point.gradient.size(); ++i) {
    steepest = std::max(steepest, std::abs(point.gradient[i]));
    change = std::max(change, std::abs(near.gradient[i] - point.gradient[i]));
  }
  return change > tolerance * steepest || std::abs(near.log_density - point.log_density) >
                                              tolerance * (1 + std::abs(point.log_density));
}

// The places to look when nothing near the origin is finite. Each leaves its find in `point`.
class FarSearch {
 public:
  FarSearch(Evaluator& evaluator, RandomStream& random, Point& point)
      : evaluator_(evaluator), random_(random), point_(point) {}

  bool in_prior(const detail::HasPrior& prior) {
    for (int i = 0; i < usual_tries; ++i) {
      std::ranges::copy(prior.draw_from_prior(random_.bits()), point_.position.data());
      if (is_found()) return true;
    }
    return false;
  }

  // For scales far below 1. The last try is the origin itself.
  bool close_to_origin() {
    for (int decades = 2; decades <= 16; ++decades) {
      const double radius = decades < 16 ? std::pow(10.0, -decades) : 0;
      for (double& x : point_.position.span()) x = between(-radius, radius);
      if (is_found()) return true;
    }
    return false;
  }

  // A support may need all coordinates to be large and of one sign, or only a few to be large
  // while the others would overflow. Small radii matter most, since many coordinates are logs.
  bool in_wider_ranges() {
    constexpr int rounds = 6;
    const auto dimension = static_cast<double>(point_.position.size());
    double radius = usual_radius;
    while (radius < widest_radius) {
      radius *= radius < 64 ? 2 : 4;
      for (int round = 0; round < rounds; ++round) {
        const double share = round < 2 ? 1 : std::pow(dimension, -random_.uniform());
        if (in_range(-radius, radius, share) || in_range(radius / 4, radius, share) ||
            in_range(-radius, -radius / 4, share)) {
          return true;
        }
      }
    }
    return false;
  }

  // Outside an observation's support the other terms still have a gradient. Steps along it, which
  // grow until they pass the peak, come to wander over about the bulk of those terms.
  bool along_gradient() {
    constexpr int steps = 300;
    constexpr double wide_bend = 8;
    if (in_range(-usual_radius, usual_radius, 1)) return true;
    std::vector<double> lengths(point_.position.size(), 1);
    for (int step = 0; step < steps; ++step) {
      const Vector before = point_.gradient;
      if (!std::ranges::all_of(before.span(), [](double x) { return std::isfinite(x); })) break;
      for (std::size_t i = 0; i < lengths.size(); ++i) {
        if (before[i] == 0) continue;
        point_.position[i] += std::copysign(lengths[i] * random_.uniform(), before[i]);
      }
      if (is_found()) return true;
      for (std::size_t i = 0; i < lengths.size(); ++i) {
        const bool is_too_long = before[i] * point_.gradient[i] < 0 &&
                                 std::abs(before[i] - point_.gradient[i]) * lengths[i] > wide_bend;
        lengths[i] = std::min(widest_radius, lengths[i] * (is_too_long ? 0.25 : 1.5));
      }
    }
    return false;
  }

 private:
  double between(double low, double high) { return low + (high - low) * random_.uniform(); }

  // With that share of the coordinates in the range, and the rest near the origin.
  bool in_range(double low, double high, double share) {
    for (double& x : point_.position.span()) {
      x = random_.uniform() < share ? between(low, high) : between(-usual_radius, usual_radius);
    }
    return is_found();
  }

  bool is_found() {
    try {
      point_.evaluate(evaluator_);
    } catch (const Error&) {
      return false;  // a fault at so unlikely a point would hide why the likely ones failed
    }
    return is_finite(point_);
  }

  Evaluator& evaluator_;
  RandomStream& random_;
  Point& point_;
};

}  // namespace

bool is_finite(const Point& point) {
  return std::isfinite(point.log_density) &&
         std::ranges::all_of(point.gradient.span(), [](double x) { return std::isfinite(x); });
}

std::optional<Point> search_near_origin(Evaluator& evaluator, double radius,
                                        const ProposeStart& propose) {
  std::optional<Point> first_finite;
  for (int halved = 0; halved <= halvings; ++halved) {
    for (int i = 0; i < (halved == 0 ? usual_tries : tries_per_halving); ++i) {
      const std::optional<std::vector<double>> position = propose(std::ldexp(radius, -halved));
      if (!position) continue;
      Point point(*position, evaluator);
      if (!is_finite(point)) continue;
      if (!is_swamped_by_rounding(point, evaluator)) return point;
      if (!first_finite) first_finite = std::move(point);
    }
  }
  return first_finite;
}

Point find_starting_point(const Target& target, Evaluator& evaluator, RandomStream& random,
                          const char* caller) {
  std::vector<double> first;
  std::optional<Point> near = search_near_origin(evaluator, usual_radius, [&](double radius) {
    std::vector<double> position(target.dimension());
    for (double& x : position) x = radius * (2 * random.uniform() - 1);
    if (first.empty()) first = position;
    return position;
  });
  if (near) return std::move(*near);

  Point point(target.dimension());
  FarSearch search(evaluator, random, point);
  const auto* prior = dynamic_cast<const detail::HasPrior*>(&target);
  if ((prior != nullptr && search.in_prior(*prior)) || search.close_to_origin() ||
      search.in_wider_ranges() || search.along_gradient()) {
    return point;
  }
  throw Error(std::string(caller) + ": no finite starting point was found near the origin" +
              (prior != nullptr ? ", in the prior" : "") + " or far away; at the first try, " +
              target.explain(first));
}

}  // namespace tracery::mcmc
