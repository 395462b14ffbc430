#include "infer/src/mcmc/starting_point.h"

#include <tracery/pytree/error.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace tracery::mcmc {
namespace {

constexpr int tries = 100;
constexpr double radius = 2;

}  // namespace

bool is_finite(const Point& point) {
  return std::isfinite(point.log_density) &&
         std::ranges::all_of(point.gradient.span(), [](double x) { return std::isfinite(x); });
}

Point find_starting_point(const Target& target, Evaluator& evaluator, RandomStream& random,
                          const char* caller) {
  Point point(target.dimension());
  for (int i = 0; i < tries; ++i) {
    for (double& x : point.position.span()) x = radius * (2 * random.uniform() - 1);
    point.evaluate(evaluator);
    if (is_finite(point)) return point;
  }
  throw Error(std::string(caller) + ": no finite starting point was found in " +
              std::to_string(tries) + " tries; at the last, " +
              target.explain(point.position.span()));
}

}  // namespace tracery::mcmc
