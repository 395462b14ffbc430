// As in Rprop, each coordinate has a step of its own and follows the sign of its slope alone. The
// step doubles until the slope turns within it, and shrinks while it is wider than the bulk.
#include "mcmc/adapt/climb.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "mcmc/starting_point.h"

namespace tracery::mcmc {
namespace {

// A step's bend is its length times the fall of the slope along it: for a normal, its square in
// standard deviations. One that passes the peak with a bend between these spans the bulk. From a
// Cauchy's tail the bend is at least 8.
constexpr double least_bend = 1;
constexpr double most_bend = 6;
// A coordinate rests until the others' moves give it this much to gain. Climbing for less would
// lead into the neck of a funnel.
constexpr double worthwhile_gain = 20;

constexpr double shortest_first_step = 1e-4;
constexpr double longest_first_step = 0.1;
constexpr double endless_step = 1e30;

class Climb {
 public:
  Climb(Evaluator& evaluator, const Point& start, int gradients)
      : evaluator_(evaluator),
        gradients_left_(gradients),
        point_(start),
        trial_(start),
        coordinates_(start.position.size()) {}

  // Returns false if the density rises without end. Far from the bulk, the coordinates disturb each
  // other's slopes, so a round that gains much is followed by another.
  bool run() {
    double before = 0;
    do {
      before = point_.log_density;
      wake_all();
      while (gradients_left_ > 0 && choose_movers()) {
        move();
        if (std::ranges::max(coordinates_, {}, &Coordinate::step).step > endless_step) return false;
      }
    } while (point_.log_density - before >
             worthwhile_gain * static_cast<double>(coordinates_.size()));
    return true;
  }

  const Point& point() const { return point_; }
  // Zero if it was not measured.
  double variance(std::size_t i) const { return coordinates_[i].variance; }

 private:
  struct Coordinate {
    double step = 0;
    double variance = 0;
    bool rests = false;
  };

  double steepness(std::size_t i) const { return std::abs(point_.gradient[i]); }
  double gain(std::size_t i) const { return steepness(i) * coordinates_[i].step; }
  // At the trial point, in the direction of the step.
  double slope_ahead(std::size_t i) const {
    return point_.gradient[i] > 0 ? trial_.gradient[i] : -trial_.gradient[i];
  }

  void wake_all() {
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      const double first = std::clamp(1 / steepness(i), shortest_first_step, longest_first_step);
      coordinates_[i].step = std::max(coordinates_[i].step, first);
      coordinates_[i].rests = false;
    }
  }

  bool choose_movers() {
    movers_.clear();
    for (std::size_t i = 0; i < coordinates_.size(); ++i) {
      if (gain(i) > worthwhile_gain) coordinates_[i].rests = false;
      if (gain(i) > 0 && !coordinates_[i].rests) movers_.push_back(i);
    }
    return !movers_.empty();
  }

  void move() {
    do {
      try_first(movers_.size());
    } while (hold_back_overshooters() && !movers_.empty());
    if (!movers_.empty() && !is_acceptable()) stop_before_obstacle();
    if (movers_.empty()) return;
    for (const std::size_t i : movers_) coordinates_[i].step *= 2;
    swap(point_, trial_);
  }

  // Evaluates the point where the first `count` movers have taken their steps.
  void try_first(std::size_t count) {
    trial_ = point_;  // the gradient too, which a target may leave alone outside its support
    for (const std::size_t i : std::span(movers_).first(count)) {
      trial_.position[i] += std::copysign(coordinates_[i].step, point_.gradient[i]);
    }
    trial_.evaluate(evaluator_);
    --gradients_left_;
  }

  // Returns whether there were any.
  bool hold_back_overshooters() {
    const auto is_defined = [&](std::size_t i) { return std::isfinite(trial_.gradient[i]); };
    if (std::ranges::none_of(movers_, is_defined)) return false;  // the gradient blames no one
    const auto overshoots = [&](std::size_t i) {
      if (!is_defined(i)) {
        block(i);
        return true;
      }
      Coordinate& coordinate = coordinates_[i];
      const double bend = (steepness(i) - slope_ahead(i)) * coordinate.step;
      if (slope_ahead(i) >= 0 || bend < least_bend) return false;
      if (bend > most_bend) {
        coordinate.step /= 4;
      } else {
        coordinate.variance = coordinate.step * coordinate.step / bend;
        coordinate.rests = true;
      }
      return true;
    };
    return std::erase_if(movers_, overshoots) > 0;
  }

  // A step within the bulk may pass the peak, and lose as much as its bend.
  bool is_acceptable() const {
    constexpr double rounding = 1e-12;
    const auto passes = std::ranges::count_if(movers_, [&](auto i) { return slope_ahead(i) < 0; });
    const double allowed =
        least_bend * static_cast<double>(passes + 1) + rounding * std::abs(point_.log_density);
    return is_finite(trial_) && trial_.log_density >= point_.log_density - allowed;
  }

  // The slopes gave no sign of an edge or a cliff, so bisection finds the first mover to meet it.
  void stop_before_obstacle() {
    std::size_t clear = 0;
    for (std::size_t blocked = movers_.size(); blocked - clear > 1;) {
      const std::size_t middle = (clear + blocked) / 2;
      try_first(middle);
      (is_acceptable() ? clear : blocked) = middle;
    }
    block(movers_[clear]);
    movers_.resize(clear);
    if (clear > 0) try_first(clear);
    if (!is_finite(trial_)) movers_.clear();
  }

  void block(std::size_t i) {
    coordinates_[i].rests = gain(i) < most_bend;
    if (!coordinates_[i].rests) coordinates_[i].step /= 4;
  }

  Evaluator& evaluator_;
  int gradients_left_;
  Point point_;
  Point trial_;
  std::vector<Coordinate> coordinates_;
  std::vector<std::size_t> movers_;
};

}  // namespace

void climb_to_bulk(Evaluator& evaluator, Chain& chain, int gradients) {
  Climb climb(evaluator, chain.point, gradients);
  if (!climb.run()) return;  // the search for a step size will say that it is improper
  chain.point = climb.point();
  std::vector<double> variances(chain.point.position.size());
  for (std::size_t i = 0; i < variances.size(); ++i) {
    // A unit away from the mode of a normal, the gradient is the precision.
    const double guess = std::clamp(1 / std::abs(chain.point.gradient[i]), 1e-100, 1.0);
    variances[i] = std::isnormal(climb.variance(i)) ? climb.variance(i) : guess;
  }
  chain.metric = Metric(variances);
}

}  // namespace tracery::mcmc
