// A metric is a change of coordinates x = L y, with unit mass in y. L scales each coordinate, and
// may stretch a few directions further: L = D (I + U (sqrt(Λ) - I) U^T), with orthonormal U.
// Points are stored in x, with momenta p = L^-T p_y, so that a new metric leaves the chain's point
// as it is and a step moves one vector less. All that depends on L is in this class.
#pragma once

#include <span>
#include <vector>

#include "mcmc/random_stream.h"
#include "mcmc/trajectory/phase_point.h"

namespace tracery::mcmc {

class Metric {
 public:
  // The identity.
  explicit Metric(std::size_t dimension);
  // `variances` is the diagonal of D^2. There are at most max_rank axes.
  explicit Metric(std::span<const double> variances, std::span<const Axis> axes = {});

  std::span<const double> variances() const { return variances_.span(); }
  const std::vector<Axis>& axes() const { return axes_; }
  std::size_t rank() const { return excess_.size(); }

  // L L^T, which should be near the covariance of x, is D^2 plus excess(k) w w^T for each w, the
  // column k of D U.
  double excess(std::size_t k) const { return excess_[k]; }
  std::vector<double> column(std::size_t k) const;

  // Gives the point a momentum that is standard normal in y, and the energy that goes with it.
  void draw_momentum(PhasePoint& point, RandomStream& random) const;

  // One leapfrog step, backwards in time if `step` is negative. Returns whether both points move
  // away from each other, which is the U-turn check on the two at almost no cost.
  bool leapfrog(Evaluator& evaluator, const PhasePoint& from, double step, PhasePoint& to) const;
  // Goes as far as two leapfrog steps, for as many gradients. Its kicks are shared out so that a
  // posterior which is nearly normal has a far smaller energy error.
  void two_stage_step(Evaluator& evaluator, const PhasePoint& from, double step,
                      PhasePoint& to) const;

 private:
  friend struct MetricLoops;

  std::size_t place(std::size_t coordinate, std::size_t k) const;

  std::vector<Axis> axes_;  // as given, since rounding leaves no way back from what follows
  Vector variances_;
  Vector momentum_scale_;   // the diagonal of D^-1
  Vector excess_;           // Λ - 1
  Vector momentum_excess_;  // 1 / sqrt(Λ) - 1
  Vector columns_;          // D U, in tiles of `lanes` coordinates by `lanes` columns
};

}  // namespace tracery::mcmc
