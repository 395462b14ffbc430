// One transition of multinomial NUTS: doubles a trajectory until it turns back, and draws from it.
#pragma once

#include <tracery/fit/fit.h>

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "mcmc/random_stream.h"
#include "mcmc/trajectory/metric.h"
#include "mcmc/trajectory/point_pool.h"
#include "mcmc/trajectory/refined_step.h"

namespace tracery::mcmc {

// How a trajectory is built.
struct Stepping {
  int max_depth = 0;  // a two-stage step counts as a doubling
  bool two_stage = false;
  bool refines = false;
};

// Holds scratch memory only: nothing passes from one transition to the next.
class TreeBuilder {
 public:
  static constexpr double max_energy_error = 1000;

  TreeBuilder(Evaluator& evaluator, std::size_t dimension);

  // Moves `point`, whose density and gradient must be finite, to the next draw. If the
  // evaluator throws, the point is lost.
  Transition transition(Point& point, const Metric& metric, double step_size, Stepping stepping,
                        RandomStream& random);

  std::size_t pooled_points() const { return pool_.size(); }
  // Where the latest transition that met a gap did so.
  std::span<const double> gap() const { return gap_; }

 private:
  // By distance from the trajectory's start.
  struct Subtree {
    PointPool::Shared inner;
    PointPool::Shared outer;
  };
  class Trajectory;

  Evaluator& evaluator_;
  std::vector<double> gap_;
  PointPool pool_;
  StepRefiner refiner_;
  // By depth, finished subtrees whose siblings are being built.
  std::array<Subtree, std::numeric_limits<int>::digits> waiting_;
};

}  // namespace tracery::mcmc
