#include "optimize/curvature.h"

#include <Eigen/Cholesky>

#include "optimize/lbfgs.h"

namespace tracery::detail::inline infer {

Eigen::MatrixXd curvature_at(Evaluator& evaluator, const Vector& centre, const Widths& widths) {
  constexpr double share_of_width = 1e-3;
  Eigen::MatrixXd curvature(centre.size(), centre.size());
  for (Eigen::Index i = 0; i < centre.size(); ++i) {
    const double step = std::max(share_of_width * widths.values[i], least_width(centre[i]));
    const Iterate below(evaluator, centre - step * Vector::Unit(centre.size(), i));
    const Iterate above(evaluator, centre + step * Vector::Unit(centre.size(), i));
    curvature.col(i) = (below.gradient - above.gradient) / (above.position[i] - below.position[i]);
  }
  return (curvature + curvature.transpose()) / 2;
}

std::optional<double> log_mass_of_mode(Evaluator& evaluator, std::span<const double> from) {
  constexpr int most_steps = 500;
  constexpr std::size_t secants_kept = 20;
  constexpr double least_gain = 1e-3;  // of a Newton step, at a point that is no mode
  const Iterate start(evaluator, vector_of(from));
  const Widths first = widths_at(evaluator, start, Widths(start.position.size()));
  Lbfgs lbfgs(evaluator, start, first.values, secants_kept);
  for (int step = 0; lbfgs.step(); ++step) {
    if (step == most_steps) return std::nullopt;
  }
  const Iterate& mode = lbfgs.iterate();
  const Widths widths = widths_at(evaluator, mode, first);
  const Eigen::MatrixXd curvature = curvature_at(evaluator, mode.position, widths);
  const Eigen::LLT<Eigen::MatrixXd> factor(curvature);
  // In widths, a smooth density has a curvature near 1, and a kink one of hundreds.
  const bool is_smooth =
      curvature.allFinite() && factor.info() == Eigen::Success &&
      curvature.diagonal().cwiseProduct(widths.values.cwiseAbs2()).maxCoeff() < 100;
  if (!is_smooth || mode.gradient.dot(factor.solve(mode.gradient)) > least_gain)
    return std::nullopt;
  return mode.log_density - factor.matrixLLT().diagonal().array().log().sum();
}

}  // namespace tracery::detail::inline infer
