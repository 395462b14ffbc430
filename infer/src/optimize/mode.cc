// The mode of a target, and the Laplace approximation around it.
#include <tracery/core/ops.h>

#include <Eigen/Cholesky>
#include <numbers>

#include "compiler/src/rows/team.h"
#include "infer/src/approximation.h"
#include "infer/src/mcmc/starting_point.h"
#include "infer/src/optimize/lbfgs.h"
#include "infer/src/optimize/methods.h"
#include "infer/src/option_checks.h"
#include "infer/src/variables.h"

namespace tracery {
namespace detail {
namespace {

constexpr std::size_t secants_kept = 20;
constexpr std::size_t most_laplace_dimensions = 10'000;

Iterate climb(Evaluator& evaluator, std::span<const double> start, const OptimizeOptions& options,
              Approximation& record) {
  evaluator.use_threads(threads_or_processors(options.threads));
  Lbfgs lbfgs(evaluator, start, secants_kept);
  do {
    record.losses.push_back(-lbfgs.iterate().log_density);
  } while (std::ssize(record.losses) <= options.iterations &&
           !options.stop_token.stop_requested() && lbfgs.step());
  if (!lbfgs.has_converged()) {
    record.warnings.push_back(text(
        "Warning: no mode was found in ", record.losses.size() - 1, " iterations.\n  ",
        std::ssize(record.losses) > options.iterations ? "Try more --iterations. " : "",
        "The density may rise without end, as it does where a hierarchical scale nears zero."));
  }
  return lbfgs.iterate();
}

// Minus the Hessian, by central differences of the gradient. Each step is set by a first estimate
// of the posterior's width, so that the scale of a coordinate does not matter.
Eigen::MatrixXd curvature_at(Evaluator& evaluator, const Vector& mode) {
  constexpr double share_of_width = 1e-3;
  Eigen::MatrixXd curvature(mode.size(), mode.size());
  for (Eigen::Index i = 0; i < mode.size(); ++i) {
    double step = 1e-6 * std::max(1.0, std::abs(mode[i]));
    for (int round = 0; round < 2; ++round) {
      const Iterate below(evaluator, mode - step * Vector::Unit(mode.size(), i));
      const Iterate above(evaluator, mode + step * Vector::Unit(mode.size(), i));
      curvature.col(i) =
          (below.gradient - above.gradient) / (above.position[i] - below.position[i]);
      if (!(curvature(i, i) > 0)) break;
      step = share_of_width / std::sqrt(curvature(i, i));
    }
  }
  return (curvature + curvature.transpose()) / 2;
}

std::vector<double> numbers_of(const Eigen::MatrixXd& matrix) {
  return {matrix.data(), matrix.data() + matrix.size()};
}

}  // namespace

mcmc::Starts checked_starts(const char* caller, const Target& target,
                            const OptimizeOptions& options, mcmc::Starts starts, int count) {
  options.validate();
  if (target.dimension() == 0)
    throw Error(text(caller, ": the model has no continuous latent values"));
  if (!starts.empty()) return starts;
  if (!options.init_values.empty()) {
    throw Error(text(caller, ": init_values need the model itself, not a Target"));
  }
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  mcmc::RandomStream random(options.seed, mcmc::RandomStream::for_starts);
  while (std::ssize(starts) < count) {
    const mcmc::Point point = mcmc::find_starting_point(target, *evaluator, random, caller);
    starts.emplace_back(point.position.span().begin(), point.position.span().end());
  }
  return starts;
}

Fit find_mode(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts) {
  const std::vector start = checked_starts("optimize", target, options, starts, 1)[0];
  const Selection kept(target.variables(), options.sites, options.coords);
  Approximation record{.method = "The mode, by L-BFGS"};
  const Iterate mode = climb(*target.evaluator(), start, options, record);
  const Fit fit = fit_at(target, kept, {numbers_of(mode.position)}, record,
                         options.stop_token.stop_requested());
  for (const Variable& site : fit.variables())
    record.estimates.set(site.name, fit[site.name][0][0]);
  return fit.with_approximation(record);
}

Fit run_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts) {
  if (target.dimension() > most_laplace_dimensions) {
    throw Error(text("laplace: the model has ", target.dimension(),
                     " coordinates, past the limit of ", most_laplace_dimensions,
                     ". Use pathfinder or svi"));
  }
  const std::vector start = checked_starts("laplace", target, options, starts, 1)[0];
  const Selection kept(target.variables(), options.sites, options.coords);
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  Approximation record{.method = "The Laplace approximation"};
  Iterate mode = climb(*evaluator, start, options, record);

  const Eigen::MatrixXd curvature = curvature_at(*evaluator, mode.position);
  const Eigen::LLT<Eigen::MatrixXd> factor(curvature);
  if (!curvature.allFinite() || factor.info() != Eigen::Success) {
    throw Error(
        "laplace: the density does not fall in every direction from the best point found, so no "
        "normal fits it. Look for a latent that nothing constrains, or a scale that nears zero");
  }
  // A Newton step gains the digits that comparing densities cannot.
  const Iterate closer(*evaluator, mode.position + factor.solve(mode.gradient));
  const auto distance = [&](const Iterate& at) {
    return at.gradient.dot(factor.solve(at.gradient));
  };
  if (closer.is_finite() && distance(closer) < distance(mode)) mode = closer;

  const Eigen::Index size = mode.position.size();
  const double log_peak = factor.matrixLLT().diagonal().array().log().sum() -
                          static_cast<double>(size) * std::log(2 * std::numbers::pi) / 2;
  mcmc::RandomStream random(options.seed, 0);
  std::vector<std::vector<double>> positions;
  std::vector<double> log_weights;
  Vector noise(size);
  while (std::ssize(positions) < options.draws) {
    random.fill_normal({noise.data(), target.dimension()});
    const Iterate draw(*evaluator, mode.position + factor.matrixU().solve(noise));
    positions.push_back(numbers_of(draw.position));
    log_weights.push_back(draw.log_density - log_peak + noise.squaredNorm() / 2);
  }
  judge_weights(log_weights, "Use its draws as a rough guide, or sample with NUTS.", record);
  record.estimates.set("auto_loc", {numbers_of(mode.position), {size}});
  record.estimates.set(
      "auto_covariance",
      {numbers_of(factor.solve(Eigen::MatrixXd::Identity(size, size))), {size, size}});
  return fit_at(target, kept, positions, record, options.stop_token.stop_requested());
}

}  // namespace detail

void OptimizeOptions::validate() const {
  const detail::OptionCheck require{"optimize"};
  require.at_least(1, "iterations", iterations);
  require.at_least(1, "draws", draws);
  require.at_least(1, "paths", paths);
  require.at_least(0, "threads", threads);
}

Fit optimize(const Target& target, const OptimizeOptions& options) {
  return detail::find_mode(target, options, {});
}

Fit laplace(const Target& target, const OptimizeOptions& options) {
  return detail::run_laplace(target, options, {});
}

}  // namespace tracery
