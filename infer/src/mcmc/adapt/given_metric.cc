#include "mcmc/adapt/given_metric.h"

#include <tracery/core/ops.h>

#include <Eigen/Eigenvalues>

#include "support/text.h"

namespace tracery::mcmc {

Metric given_metric(const Array& inverse_metric, std::size_t dimension) {
  using detail::text;
  const auto size = static_cast<std::int64_t>(dimension);
  const bool is_dense = inverse_metric.shape() == Shape{size, size};
  if (!is_dense && inverse_metric.shape() != Shape{size}) {
    throw Error(text("nuts: the inverse metric has shape ", inverse_metric.shape(),
                     ", but the model has ", detail::counted(size, "coordinate")));
  }
  const std::vector<double> numbers = astype(inverse_metric, DType::f64).to_vector();
  std::vector<double> variances(dimension);
  for (std::size_t i = 0; i < dimension; ++i) {
    variances[i] = numbers[is_dense ? i * dimension + i : i];
    if (!(variances[i] > 0 && std::isfinite(variances[i])))
      throw Error("nuts: the diagonal of the inverse metric must be finite and above 0");
  }
  if (!is_dense || dimension == 0) return Metric(variances);
  if (dimension > max_rank) {
    throw Error(text("nuts: a dense inverse metric may have at most ", max_rank, " rows, but has ",
                     dimension));
  }

  constexpr double rounding_in_a_file = 1e-5;
  const Eigen::VectorXd units =
      Eigen::Map<const Eigen::VectorXd>(variances.data(), size).cwiseSqrt().cwiseInverse();
  const Eigen::MatrixXd correlations =
      units.asDiagonal() * Eigen::Map<const Eigen::MatrixXd>(numbers.data(), size, size) *
      units.asDiagonal();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(correlations);
  if (!correlations.isApprox(correlations.transpose(), rounding_in_a_file) ||
      !(solver.eigenvalues().minCoeff() > 0)) {
    throw Error("nuts: the inverse metric must be symmetric and positive definite");
  }
  std::vector<Axis> axes;
  for (Eigen::Index k = 0; k < size; ++k) {
    const auto direction = solver.eigenvectors().col(k);
    axes.push_back({{direction.begin(), direction.end()}, solver.eigenvalues()[k]});
  }
  return Metric(variances, axes);
}

}  // namespace tracery::mcmc
