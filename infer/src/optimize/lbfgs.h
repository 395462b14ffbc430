// Climbs a log density by BFGS, with limited or whole memory, as a state and a step.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "optimize/iterate.h"

namespace tracery::detail::inline infer {

// A step, and how much the gradient fell along it.
struct Secant {
  Vector step;
  Vector fall;
  double curvature;  // their product, which is positive
};

class Lbfgs {
 public:
  // As a memory: keeps a dense matrix instead of secants. That also converges where kinks meet
  // (Lewis and Overton 2013), where a limited memory comes to a halt.
  static constexpr std::size_t whole = 0;

  // The start must be finite. `scales` are the coordinates' units, and one of 0 holds it in place.
  Lbfgs(Evaluator& evaluator, Iterate start, Vector scales, std::size_t memory);

  // Returns false, and stays, once it can climb no further. That alone does not make a mode.
  bool step();
  // For a limited memory, which it keeps.
  void rescale(Vector scales);

  const Iterate& iterate() const { return iterate_; }
  const std::deque<Secant>& secants() const { return secants_; }  // the latest last

 private:
  Vector direction() const;
  std::optional<Iterate> search_along(const Vector& direction) const;
  void learn(Secant secant);

  Evaluator& evaluator_;
  std::size_t memory_;
  Iterate iterate_;
  Vector scales_;
  std::deque<Secant> secants_;
  std::vector<Eigen::Index> free_;  // the coordinates of the dense matrix
  Eigen::MatrixXd inverse_;         // of minus the Hessian, in units; empty until it has learnt
  std::int64_t idle_steps_ = 0;     // in a row, whose gain was lost in rounding
};

}  // namespace tracery::detail::inline infer
