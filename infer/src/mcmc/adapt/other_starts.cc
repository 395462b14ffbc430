#include "mcmc/adapt/other_starts.h"

#include <utility>

#include "mcmc/adapt/climb.h"
#include "mcmc/starting_point.h"
#include "optimize/curvature.h"

namespace tracery::mcmc {
namespace {

constexpr std::size_t most_dimensions = 500;  // for a dense Hessian
// Where a quarter of the climbs reach the main mode, one chain in a hundred then misses it.
constexpr int starts_among_traps = 16;
constexpr std::size_t most_dimensions_among_traps = 20;

// Where a climb has ended, and the mode that lies there.
class Summit {
 public:
  Summit(const Point& point, Evaluator& evaluator) : point_(point), evaluator_(&evaluator) {}

  double height() const { return point_.log_density; }

  // A low density alone proves nothing: the point may be on its way, or in a wide mode.
  const std::optional<double>& log_mass() {
    if (!std::exchange(is_weighed_, true))
      log_mass_ = detail::log_mass_of_mode(*evaluator_, point_.position.span());
    return log_mass_;
  }

 private:
  Point point_;
  Evaluator* evaluator_;
  bool is_weighed_ = false;
  std::optional<double> log_mass_;
};

bool is_negligible(Summit& own, Summit& other, double margin, bool among_traps) {
  // A climb stops short of its mode, so among traps one that ends a little lower is weighed too.
  if (other.height() < own.height() + (among_traps ? -2 * margin : margin)) return false;
  if (own.log_mass()) return other.log_mass() > *own.log_mass() + margin;
  // Far from the data, a solver's errors leave a density too rough to have a mode.
  return among_traps && other.log_mass() > own.height() + margin;
}

}  // namespace

void try_other_starts(const Target& target, Evaluator& evaluator, Chain& chain, int gradients) {
  const std::size_t dimension = target.dimension();
  if (dimension > most_dimensions) return;
  const bool among_traps = target.has_traps() && dimension <= most_dimensions_among_traps;
  Summit own(chain.point, evaluator);
  for (int made = 1; made < (among_traps ? starts_among_traps : 2); ++made) {
    Point start = find_starting_point(target, evaluator, chain.random);
    Chain next{std::move(start), chain.random, Metric(dimension)};
    climb_to_bulk(evaluator, next, made == 1 ? gradients : gradients / 8);
    Summit other(next.point, evaluator);
    if (!is_negligible(own, other, 20 + static_cast<double>(dimension), among_traps)) continue;
    chain = std::move(next);
    own = std::move(other);
  }
}

}  // namespace tracery::mcmc
