// Equilibrates the Hessian by differences of the gradient. Coordinates are probed in a few groups,
// so in a large model a width also reflects how the others of its group pull on it.
#include "optimize/widths.h"

#include <algorithm>
#include <array>
#include <vector>

namespace tracery::detail::inline infer {
namespace {

constexpr Eigen::Index most_groups = 16;
constexpr int most_rounds = 60;
constexpr double good_enough = 5;  // a bend within this factor of 1
constexpr double flat_share = 1e-3;
constexpr double widest = 1e18;
// Of the logarithm of a width.
constexpr double longest_move = 6;
constexpr double shortest_move = 1e-6;

// The search for one width.
struct WidthSearch {
  // Moves its logarithm, by less each time that the direction turns. Returns whether it moved.
  bool move(double wish) {
    if (wish * last_move < 0) limit = std::abs(last_move) / 2;
    if (wish * last_move > 0) limit = std::min(1.2 * limit, longest_move);
    if (wish == 0 || limit < shortest_move) return false;
    last_move = std::clamp(wish, -limit, limit);
    const double before = width;
    width = std::clamp(width * std::exp(last_move), least, std::max(least, widest));
    return width != before;
  }

  // Takes the changes of the slope on the two sides.
  bool learn(double downhill_change, double uphill_change) {
    const double change = std::max(downhill_change, uphill_change);
    const double bend = width * change;
    finite_width = width;
    has_bent = has_bent || change > 0;
    if (bend > 1 / good_enough) {
      const bool is_ledge = std::min(downhill_change, uphill_change) < flat_share * change;
      ledge = !is_ledge ? 0 : downhill_change > uphill_change ? downhill : -downhill;
    }
    return move(bend > 1 / good_enough && bend < good_enough ? 0 : -std::log(bend) / 2);
  }

  Eigen::Index index;
  double downhill;  // a sign, so that the walls which the point leans on are all on one side
  double least;
  double width;
  double finite_width = 0;  // the last at which the density was finite
  double limit = longest_move;
  double last_move = 0;
  double ledge = 0;
  bool has_bent = false;
};

void measure(Evaluator& evaluator, const Iterate& at, std::vector<WidthSearch>& group) {
  const auto probe = [&](double side) {
    Vector position = at.position;
    for (const WidthSearch& one : group) position[one.index] += side * one.downhill * one.width;
    return Iterate(evaluator, std::move(position));
  };
  const auto has_grown = [](const WidthSearch& one) { return one.width > one.finite_width; };
  // A side that has never been finite is taken for a wall, and left out.
  std::array<bool, 2> was_finite{};
  bool has_moved = true;
  for (int round = 0; round < most_rounds && has_moved; ++round) {
    const std::array sides{probe(1), probe(-1)};
    const std::array is_finite{sides[0].is_finite(), sides[1].is_finite()};
    has_moved = false;
    if ((!is_finite[0] && (was_finite[0] || !is_finite[1])) || (!is_finite[1] && was_finite[1])) {
      const bool any_grew = std::ranges::any_of(group, has_grown);
      for (WidthSearch& one : group) {
        if (!any_grew || has_grown(one)) has_moved = one.move(-HUGE_VAL) || has_moved;
      }
      continue;
    }
    was_finite = is_finite;
    for (WidthSearch& one : group) {
      const auto change = [&](int side) {
        return is_finite[side] ? std::abs(sides[side].gradient[one.index] - at.gradient[one.index])
                               : 0.0;
      };
      has_moved = one.learn(change(0), change(1)) || has_moved;
    }
  }
}

}  // namespace

Widths widths_at(Evaluator& evaluator, const Iterate& at, const Widths& guess) {
  const Eigen::Index size = at.position.size();
  Widths found(size);
  for (Eigen::Index first = 0; first < std::min(size, most_groups); ++first) {
    std::vector<WidthSearch> group;
    for (Eigen::Index i = first; i < size; i += most_groups) {
      const double least = least_width(at.position[i]);
      // The distance to a ledge says little about another point.
      found.values[i] =
          std::max(least, guess.ledges[i] == 0 ? guess.values[i] : std::min(guess.values[i], 1.0));
      group.push_back({i, at.gradient[i] > 0 ? -1.0 : 1.0, least, found.values[i]});
    }
    measure(evaluator, at, group);
    for (const WidthSearch& one : group) {
      if (one.has_bent) found.values[one.index] = one.finite_width;
      found.ledges[one.index] = one.ledge;
    }
  }
  return found;
}

}  // namespace tracery::detail::inline infer
