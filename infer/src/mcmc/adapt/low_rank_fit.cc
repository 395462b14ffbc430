#include "mcmc/adapt/low_rank_fit.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <utility>

namespace tracery::mcmc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Beyond this factor, rounding would show in the kinetic energy.
constexpr double max_variance = 1e10;
constexpr double ridge = 1e-9;  // as a share of the mean eigenvalue
constexpr int most_corrections = 4;
constexpr double settled = 0.04;  // a relative correction too small to be worth another round
constexpr Index least_held_out = 12;

// Positions and gradients in the same coordinates, a column for each draw.
struct Sample {
  MatrixXd x;
  MatrixXd g;

  Sample in_basis(const MatrixXd& basis) const {
    return {basis.transpose() * x, basis.transpose() * g};
  }
  // For each coordinate, the variance that makes positions and gradients equally spread.
  VectorXd balance() const {
    const VectorXd ratios = x.rowwise().squaredNorm().cwiseQuotient(g.rowwise().squaredNorm());
    return ratios.unaryExpr([](double ratio) {
      return std::isnormal(ratio) ? std::clamp(std::sqrt(ratio), 1 / max_variance, max_variance)
                                  : 1.0;
    });
  }
  // For each coordinate, the correlation of position and descent: 1 along the axes of a normal.
  VectorXd linearity() const {
    const VectorXd norms = x.rowwise().norm().cwiseProduct(g.rowwise().norm());
    const VectorXd correlations = -x.cwiseProduct(g).rowwise().sum().cwiseQuotient(norms);
    return correlations.unaryExpr([](double c) { return c > 0 ? std::min(c, 1.0) : 0.0; });
  }
};

Sample centred_sample(const FisherWindow& window, const VectorXd& scales, Index first,
                      Index count) {
  const auto centred = [&](std::span<const double> numbers, const VectorXd& factors) {
    MatrixXd draws =
        Eigen::Map<const MatrixXd>(numbers.data() + first * scales.size(), scales.size(), count);
    const VectorXd mean = draws * VectorXd::Constant(count, 1.0 / static_cast<double>(count));
    for (Index j = 0; j < count; ++j) draws.col(j) = (draws.col(j) - mean).cwiseProduct(factors);
    return draws;
  };
  return {centred(window.positions(), scales.cwiseInverse()), centred(window.gradients(), scales)};
}

MatrixXd scatter(const MatrixXd& draws) {
  MatrixXd sums = draws * draws.transpose();
  sums.diagonal().array() += ridge * sums.trace() / static_cast<double>(sums.rows());
  return sums;
}

// The axes of the S that solves S G S = X, for the scatter matrices G and X. For a normal posterior
// S is the covariance, exactly, from any draws that span the space.
std::optional<MatrixXd> principal_axes(const Sample& sample) {
  const Eigen::LLT<MatrixXd> cholesky(scatter(sample.g));
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  const MatrixXd lower = cholesky.matrixL();
  const MatrixXd half = lower.transpose() * scatter(sample.x);
  Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd(half * lower));
  if (solver.info() != Eigen::Success) return std::nullopt;
  MatrixXd root =
      solver.eigenvectors() * solver.eigenvalues().cwiseMax(0).cwiseSqrt().cwiseSqrt().asDiagonal();
  cholesky.matrixU().solveInPlace(root);
  solver.compute(MatrixXd(root * root.transpose()));
  if (solver.info() != Eigen::Success) return std::nullopt;
  return solver.eigenvectors();
}

MatrixXd orthonormal(const MatrixXd& columns) {
  MatrixXd basis = MatrixXd::Identity(columns.rows(), columns.cols());
  Eigen::HouseholderQR<MatrixXd>(columns).householderQ().applyThisOnTheLeft(basis);
  return basis;
}

// Where the metric is right, g = -x. Along an axis of variance v, x + g has variance v + 1/v - 2,
// so power iteration on it finds wide and narrow axes alike, with no noise from the rest.
MatrixXd towards_misfit(const Sample& sample, const MatrixXd& basis) {
  const MatrixXd misfit = sample.x + sample.g;
  const MatrixXd along = misfit.transpose() * basis;
  return orthonormal(misfit * along);
}

// Strong axes distort the scales of the coordinates that they touch. Returns the factors that
// correct those scales, from the sample with the axes made standard.
VectorXd scale_corrections(const Sample& sample, const MatrixXd& axes) {
  Sample along = sample.in_basis(axes);
  const VectorXd scales = along.balance().cwiseSqrt();
  along.x.array().colwise() *= scales.array().inverse() - 1;
  along.g.array().colwise() *= scales.array() - 1;
  Sample standard = sample;
  standard.x.noalias() += axes * along.x;
  standard.g.noalias() += axes * along.g;
  return standard.balance().cwiseSqrt();
}

// Fewer axes than dimensions. Corrects the scales, and the sample with them.
std::optional<MatrixXd> leading_axes(Sample& sample, VectorXd& scales, Index rank) {
  MatrixXd basis(scales.size(), rank);
  RandomStream(0, 0).fill_normal({basis.data(), static_cast<std::size_t>(basis.size())});
  basis = towards_misfit(sample, basis);
  for (int round = 0;; ++round) {
    basis = towards_misfit(sample, basis);
    const std::optional<MatrixXd> rotation = principal_axes(sample.in_basis(basis));
    if (!rotation) return std::nullopt;
    basis = basis * *rotation;
    if (round == most_corrections) return basis;
    const VectorXd corrections = scale_corrections(sample, basis);
    if (corrections.array().log().square().mean() < settled * settled) return basis;
    scales.array() *= corrections.array();
    sample.x.array().colwise() *= corrections.array().inverse();
    sample.g.array().colwise() *= corrections.array();
  }
}

// On a curved posterior the axes turn from place to place, and a metric that suits the middle too
// well traps a chain in the tails. So variances move towards 1, by a bounded factor.
void temper(VectorXd& log_variances, double linearity) {
  const double most = -3 * std::log(std::max(linearity, 0.5));
  log_variances -= ((1 - linearity) * log_variances).cwiseMin(most).cwiseMax(-most);
}

}  // namespace

std::optional<LowRankFit> fit_low_rank(const FisherWindow& window, std::vector<double> variances,
                                       std::size_t rank) {
  const Index dimension = std::ssize(variances);
  const auto count = static_cast<Index>(window.stored());
  const bool is_dense = rank == variances.size();
  Index held_out = count / 4;
  if (held_out < least_held_out || (is_dense && count - held_out < dimension + dimension / 4)) {
    held_out = 0;
  }
  const Index fitted = count - held_out;

  VectorXd scales = Eigen::Map<const VectorXd>(variances.data(), dimension).cwiseSqrt();
  Sample sample = centred_sample(window, scales, 0, fitted);
  const std::optional<MatrixXd> axes =
      is_dense ? principal_axes(sample) : leading_axes(sample, scales, static_cast<Index>(rank));
  if (!axes || !axes->allFinite()) return std::nullopt;

  const Sample along = sample.in_basis(*axes);
  VectorXd log_variances = along.balance().array().log();
  if (held_out > 0) {
    // Axes look more extreme on the draws that chose them, the more so the fewer those are.
    const double trust =
        std::min(1.0, static_cast<double>(held_out) / count + 2.0 * dimension / fitted);
    const VectorXd checked =
        centred_sample(window, scales, fitted, held_out).in_basis(*axes).balance();
    log_variances += trust * (checked.array().log().matrix() - log_variances);
  }

  // An axis may be wider than its draws only as far as the gradient follows them.
  const VectorXd linearity = along.linearity();
  for (Index k = 0; k < linearity.size(); ++k) {
    const double spread = along.x.row(k).squaredNorm() / static_cast<double>(fitted);
    const double widest = spread / (1 - linearity[k] * linearity[k]);
    log_variances[k] = std::min(log_variances[k], widest > 1 ? std::log(widest) : 0);
  }
  // With fewer axes, their own error would pass for curvature.
  if (is_dense) temper(log_variances, linearity.mean());

  LowRankFit fit{.variances = std::move(variances)};
  for (Index i = 0; i < dimension; ++i) fit.variances[i] = scales[i] * scales[i];
  if (!std::ranges::all_of(fit.variances, [](double v) { return std::isnormal(v); })) {
    return std::nullopt;
  }
  for (Index k = 0; k < axes->cols(); ++k) {
    const double* column = axes->col(k).data();
    fit.axes.push_back({{column, column + dimension}, std::exp(log_variances[k])});
  }
  std::ranges::sort(fit.axes, {}, &Axis::variance);
  if (!is_dense) {
    const double rest = sample.g.squaredNorm() - along.g.squaredNorm();
    fit.rest_stiffness =
        std::max(1.0, rest / static_cast<double>(fitted * (dimension - axes->cols())));
  }
  return fit;
}

}  // namespace tracery::mcmc
