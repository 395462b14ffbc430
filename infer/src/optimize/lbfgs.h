// Climbs a log density by L-BFGS, as a state and a step.
#pragma once

#include <tracery/infer/target.h>

#include <Eigen/Core>
#include <deque>
#include <optional>

namespace tracery::detail {

using Vector = Eigen::VectorXd;

inline std::span<const double> span_of(const Vector& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

struct Iterate {
  Iterate(Evaluator& evaluator, Vector at);
  bool is_finite() const { return std::isfinite(log_density) && gradient.allFinite(); }

  Vector position;
  Vector gradient;
  double log_density;
};

// A step, and how much the gradient fell along it.
struct Secant {
  Vector step;
  Vector fall;
  double curvature;  // their product, which is positive
};

class Lbfgs {
 public:
  // The density and its gradient must be finite at the start.
  Lbfgs(Evaluator& evaluator, std::span<const double> start, std::size_t memory);

  // Returns false, and stays, if it has converged or can climb no further.
  bool step();
  bool has_converged() const { return has_converged_; }

  const Iterate& iterate() const { return iterate_; }
  const std::deque<Secant>& secants() const { return secants_; }  // the latest last

 private:
  Vector direction() const;
  std::optional<Iterate> search_along(const Vector& direction) const;

  Evaluator& evaluator_;
  std::size_t memory_;
  Iterate iterate_;
  std::deque<Secant> secants_;
  bool has_converged_ = false;
};

}  // namespace tracery::detail
