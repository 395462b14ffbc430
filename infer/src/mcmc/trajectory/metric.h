// A metric is a change of coordinates x = L y, with unit mass in y; here L is diagonal. Points are
// stored in x, with momenta p = L^-T p_y, so that a new metric leaves the chain's point as it is
// and a step moves one vector less. All that depends on L is in this class.
#pragma once

#include <span>

#include "infer/src/mcmc/random_stream.h"
#include "infer/src/mcmc/trajectory/phase_point.h"

namespace tracery::mcmc {

class Metric {
 public:
  // The identity.
  explicit Metric(std::size_t dimension);

  // The diagonal of L L^T, which should be near the variances of x.
  std::span<const double> inverse() const { return inverse_.span(); }
  void set_inverse(std::size_t coordinate, double variance);

  // Gives the point a momentum that is standard normal in y, and the energy that goes with it.
  void draw_momentum(PhasePoint& point, RandomStream& random) const;

  // One leapfrog step, backwards in time if `step` is negative.
  void leapfrog(Evaluator& evaluator, const PhasePoint& from, double step, PhasePoint& to) const;

 private:
  Vector inverse_;
  Vector momentum_scale_;  // the diagonal of L^-T
};

}  // namespace tracery::mcmc
