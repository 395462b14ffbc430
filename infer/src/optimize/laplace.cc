// The normal that has the posterior's curvature at its mode.
#include <tracery/core/ops.h>

#include <Eigen/Cholesky>
#include <numbers>

#include "approximation.h"
#include "core/origin.h"
#include "fit/draws.h"
#include "optimize/curvature.h"
#include "optimize/methods.h"
#include "optimize/mode_search.h"

namespace tracery::detail::inline infer {
namespace {

using Matrix = Eigen::MatrixXd;

constexpr std::size_t most_dimensions = 10'000;

[[noreturn]] void refuse_flat() {
  throw Error(
      "laplace: the density does not fall in every direction from the best point found, so no "
      "normal fits it. Look for a latent that nothing constrains, or a scale that nears zero");
}

// At a kink the curvature is infinite, and between kinks it may be zero. This is its mean over the
// normal's own axes, found by iteration. Steps of the square root of 2 standard deviations give a
// Laplace density its true variance.
Matrix mean_curvature_around(Evaluator& evaluator, const Mode& mode) {
  constexpr int most_rounds = 40;
  constexpr double step = std::numbers::sqrt2;
  const Vector& centre = mode.at.position;
  const Matrix identity = Matrix::Identity(centre.size(), centre.size());
  Matrix root = mode.widths.values.cwiseInverse().asDiagonal();  // upper, of the curvature
  for (int round = 0; round < most_rounds; ++round) {
    const Matrix axes = root.triangularView<Eigen::Upper>().solve(identity);
    Matrix falls(centre.size(), centre.size());
    for (Eigen::Index i = 0; i < centre.size(); ++i) {
      falls.col(i) = (Iterate(evaluator, centre - step * axes.col(i)).gradient -
                      Iterate(evaluator, centre + step * axes.col(i)).gradient) /
                     (2 * step);
    }
    const Matrix along = axes.transpose() * falls;
    const Matrix change = (along + along.transpose()) / 2 - identity;
    if (!change.allFinite() || along.diagonal().minCoeff() <= 0) refuse_flat();
    if (change.cwiseAbs().maxCoeff() < 1e-3) break;
    // A part of the change, which keeps the matrix positive definite and the iteration stable.
    Eigen::LLT<Matrix> factor;
    double share = 1.5;
    do {
      share /= 2;
      factor.compute(identity + share * change);
    } while (factor.info() != Eigen::Success);
    root = Matrix(factor.matrixU()) * root;
  }
  return root.transpose() * root;
}

std::vector<double> numbers_of(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

void check(const Mode& mode, Approximation& record) {
  using enum Mode::Verdict;
  if (mode.verdict == unbounded || mode.verdict == runs_off) {
    throw Error("laplace: the density does not fall in every direction, so no normal fits it; " +
                doubt_about(mode));
  }
  if (mode.is_on_edge) {
    throw Error(
        "laplace: the mode lies against a wall of the density, or a param on its bound, so no "
        "normal fits it. Write a hard limit as the support of a latent, and give a param a prior");
  }
  if (mode.verdict != found) record.warnings.push_back("Warning: " + doubt_about(mode));
}

}  // namespace

void check_size_for_laplace(const Target& target) {
  if (target.dimension() > most_dimensions) {
    throw Error(text("laplace: the model has ", target.dimension(),
                     " coordinates, past the limit of ", most_dimensions,
                     ". Use pathfinder or svi"));
  }
}

Fit fit_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts) {
  const std::vector start = checked_starts("laplace", target, options, starts, 1)[0];
  const Selection kept(target.variables(), options.sites, options.coords);
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  const Mode mode = search_mode(target, *evaluator, start, options);
  Approximation record{.method = "The Laplace approximation", .losses = mode.losses};
  check(mode, record);

  // In widths, a smooth density has a curvature near 1.
  Matrix curvature = curvature_at(*evaluator, mode.at.position, mode.widths);
  const Vector relative = curvature.diagonal().cwiseProduct(mode.widths.values.cwiseAbs2());
  const bool is_smooth = !mode.has_kinks && relative.minCoeff() > 1e-5 && relative.maxCoeff() < 100;
  if (!is_smooth) {
    curvature = mean_curvature_around(*evaluator, mode);
    record.method += ", with the mean curvature around a kink or a flat top";
  }
  const Eigen::LLT<Matrix> factor(curvature);
  if (!curvature.allFinite() || factor.info() != Eigen::Success) refuse_flat();
  // A Newton step gains the digits that comparing densities cannot.
  const Iterate closer(*evaluator, mode.at.position + factor.solve(mode.at.gradient));
  const auto distance = [&](const Iterate& at) {
    return at.gradient.dot(factor.solve(at.gradient));
  };
  const bool is_closer = is_smooth && closer.is_finite() && distance(closer) < distance(mode.at);
  const Vector& centre = is_closer ? closer.position : mode.at.position;

  const Eigen::Index size = centre.size();
  const double log_peak = factor.matrixLLT().diagonal().array().log().sum() -
                          static_cast<double>(size) * std::log(2 * std::numbers::pi) / 2;
  mcmc::RandomStream random(options.seed, 0);
  std::vector<std::vector<double>> positions;
  std::vector<double> log_weights;
  Vector noise(size);
  while (std::ssize(positions) < options.draws) {
    random.fill_normal({noise.data(), target.dimension()});
    const Iterate draw(*evaluator, centre + factor.matrixU().solve(noise));
    positions.push_back(numbers_of(draw.position));
    log_weights.push_back(draw.log_density - log_peak + noise.squaredNorm() / 2);
  }
  judge_weights(log_weights, "Use its draws as a rough guide, or sample with NUTS.", record);
  record.estimates.set("auto_loc", {numbers_of(centre), {size}});
  record.estimates.set("auto_covariance",
                       {numbers_of(factor.solve(Matrix::Identity(size, size))), {size, size}});
  Fit fit = fit_at(target, kept, positions, record,
                   {.seed = options.seed, .options = {{"iterations", text(options.iterations)}}},
                   options.stop_token.stop_requested());
  if (options.log_densities)
    fit = with_log_densities(fit, own_log_densities(target, positions), log_weights);
  return with_log_weights(fit, std::move(log_weights));
}

}  // namespace tracery::detail::inline infer
