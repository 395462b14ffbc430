// Bisects on the sign of the slope, which holds at kinks and is not lost in rounding.
#include "optimize/coordinate_search.h"

#include <algorithm>
#include <optional>

namespace tracery::detail::inline infer {
namespace {

constexpr double precision = 1e-10;   // of a kink's place, in reaches
constexpr double level_share = 1e-3;  // of the first slope
constexpr double least_drop = 1e-3;   // of the log density at a wall
constexpr double least_jump = 1e-5;   // of the slope at a kink, in widths

Iterate moved(Evaluator& evaluator, const Iterate& from, Eigen::Index index, double to) {
  Vector position = from.position;
  position[index] = to;
  return {evaluator, std::move(position)};
}

// Between two points that are next to each other.
Crest crest_between(const Iterate& at, const Iterate& beyond, Eigen::Index index,
                    const Widths& widths) {
  if (!(beyond.log_density < INFINITY) || !beyond.gradient.allFinite() ||
      !std::isfinite(beyond.position[index])) {
    return Crest::overflow;
  }
  if (beyond.log_density < at.log_density - least_drop - at.rounding()) return Crest::wall;
  // Curvature alone changes a slope by about the gap, in widths.
  const double gap = std::abs(beyond.position[index] - at.position[index]) / widths.values[index];
  const Eigen::Array<bool, Eigen::Dynamic, 1> jumps =
      (at.gradient - beyond.gradient).cwiseProduct(widths.values).array().abs() >
      least_jump + 100 * gap;
  return !jumps[index] ? Crest::smooth : jumps.count() == 1 ? Crest::kink : Crest::shared_kink;
}

}  // namespace

Crest search_coordinate(Evaluator& evaluator, Iterate& at, Eigen::Index index,
                        const Widths& widths) {
  const double width = widths.values[index];
  // Most kinks are at zero, where one trial finds them exactly.
  if (at.position[index] != 0 && std::abs(at.position[index]) < width) {
    Iterate zero = moved(evaluator, at, index, 0);
    if (zero.is_finite() && zero.log_density >= at.log_density) at = std::move(zero);
  }
  const double uphill = at.gradient[index] < 0 ? -1 : 1;
  const double first_slope = std::abs(at.gradient[index]);
  const double reach = reach_of(width, first_slope);
  const auto shortest = [&] {
    return std::max(precision * reach, least_width(at.position[index]));
  };
  double highest = at.log_density;
  std::optional<Iterate> beyond;
  for (double step = shortest();;) {
    Iterate tried = moved(evaluator, at, index, at.position[index] + uphill * step);
    if (!std::isfinite(tried.position[index])) return Crest::overflow;
    const double slope = uphill * tried.gradient[index];
    const bool holds =
        tried.is_finite() && tried.log_density > highest - least_drop - at.rounding();
    if (holds && std::abs(slope) <= level_share * first_slope) {
      if (first_slope > 0) at = std::move(tried);
      return Crest::smooth;
    }
    if (holds && slope > 0) {
      highest = std::max(highest, tried.log_density);
      at = std::move(tried);
    } else {
      beyond = std::move(tried);
    }
    if (!beyond) {
      step = std::max(3 * step, std::min(reach, first_slope * width * width) / 4);
      continue;
    }
    step = std::abs(beyond->position[index] - at.position[index]) / 2;
    if (step <= shortest()) return crest_between(at, *beyond, index, widths);
  }
}

}  // namespace tracery::detail::inline infer
