// Pathfinder, as Zhang, Carpenter, Gelman and Vehtari (2022) describe it.
#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <algorithm>
#include <numbers>
#include <numeric>
#include <utility>

#include "approximation.h"
#include "core/origin.h"
#include "fit/draws.h"
#include "mcmc/run/chain_threads.h"
#include "optimize/lbfgs.h"
#include "optimize/methods.h"
#include "optimize/widths.h"
#include "support/thread_pool.h"

namespace tracery::detail::inline infer {
namespace {

using Matrix = Eigen::MatrixXd;

constexpr std::size_t secants_of_a_path = 6;
constexpr int draws_for_elbo = 25;
constexpr int first_leg = 25;  // steps until the widths are measured again; each leg doubles it
constexpr double least_path_gain = 1e-6;
constexpr int most_iterations_for_starts = 1000;
constexpr int draws_for_starts = 100;

struct Draw {
  std::vector<double> position;
  double log_weight;
};

// The normal that L-BFGS believes in at an iterate. With D the diagonal scale, its covariance is
// D (I + Q (L L^T - I) Q^T) D, for a few orthonormal columns Q.
class LocalNormal {
 public:
  LocalNormal(const Iterate& at, const std::deque<Secant>& secants, const Vector& variances)
      : scale_(variances.cwiseSqrt()) {
    const Eigen::Index size = scale_.size();
    const Eigen::Index count = std::ssize(secants);
    Matrix columns(size, 2 * count);
    for (Eigen::Index k = 0; k < count; ++k) {
      columns.col(k) = secants[k].step.cwiseQuotient(scale_);
      columns.col(count + k) = secants[k].fall.cwiseProduct(scale_);
    }
    const Eigen::Index rank = std::min(size, 2 * count);
    basis_ = Matrix::Identity(size, rank);
    if (count > 0) basis_ = columns.householderQr().householderQ() * basis_;

    // The BFGS updates of the identity change nothing outside the columns' span.
    const Matrix within = basis_.transpose() * columns;
    Matrix covariance = Matrix::Identity(rank, rank);
    for (Eigen::Index k = 0; k < count; ++k) {
      const Matrix shares = within.col(k) / secants[k].curvature;
      const Matrix projection =
          Matrix::Identity(rank, rank) - shares * within.col(count + k).transpose();
      covariance =
          projection * covariance * projection.transpose() + shares * within.col(k).transpose();
    }
    const Eigen::LLT<Matrix> factor(covariance);
    lower_ = factor.matrixL();
    log_peak_ = -scale_.array().log().sum() - lower_.diagonal().array().log().sum() -
                static_cast<double>(size) * std::log(2 * std::numbers::pi) / 2;
    is_valid_ = factor.info() == Eigen::Success && std::isfinite(log_peak_);
    mean_ = at.position;
    // Without secants it stays at the iterate, since at a kink the gradient leads past the mode.
    if (count > 0) mean_ += stretched(covariance, at.gradient.cwiseProduct(scale_));
  }

  bool is_valid() const { return is_valid_; }

  Draw draw(Evaluator& evaluator, mcmc::RandomStream& random) const {
    Vector noise(mean_.size());
    random.fill_normal({noise.data(), span_of(noise).size()});
    const Iterate at(evaluator, mean_ + stretched(lower_, noise));
    return {{at.position.begin(), at.position.end()},
            at.is_finite() ? at.log_density - log_peak_ + noise.squaredNorm() / 2 : -HUGE_VAL};
  }

 private:
  Vector stretched(const Matrix& within, const Vector& x) const {
    const Vector along = basis_.transpose() * x;
    return (x + basis_ * (within * along - along)).cwiseProduct(scale_);
  }

  Vector scale_;
  Vector mean_;
  Matrix basis_;
  Matrix lower_;
  double log_peak_;
  bool is_valid_;
};

// The diagonal of a BFGS update, as Gilbert and Lemaréchal (1989) scale it.
Vector updated_variances(const Vector& variances, const Secant& secant) {
  const auto old = variances.array();
  const auto steps = secant.step.array().square();
  const auto falls = secant.fall.array().square();
  const double ratio = (falls * old).sum() / secant.curvature;
  const Vector next = (ratio / old + falls / secant.curvature -
                       ratio * steps / ((steps / old).sum() * old.square()))
                          .inverse();
  return next.allFinite() && next.minCoeff() > 0 ? next : variances;
}

struct Path {
  std::vector<Draw> draws{};  // none if no normal served
  std::vector<double> losses{};
};

Path follow_path(const Target& target, std::span<const double> start,
                 const OptimizeOptions& options, mcmc::RandomStream random) {
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  evaluator->use_threads(std::max(1, threads_or_processors(options.threads) / options.paths));
  Widths widths(std::ssize(start));
  Lbfgs lbfgs(*evaluator, Iterate(*evaluator, vector_of(start)), widths.values, secants_of_a_path);
  std::optional<LocalNormal> best;
  // Fewer draws without a density are better, and then a higher mean weight of the others.
  std::pair<int, double> best_score{1, -INFINITY};
  const auto consider = [&](LocalNormal normal) {
    if (!normal.is_valid()) return;
    std::pair<int, double> score{0, 0};
    for (int i = 0; i < draws_for_elbo; ++i) {
      const double log_weight = normal.draw(*evaluator, random).log_weight;
      if (std::isfinite(log_weight)) score = {score.first + 1, score.second + log_weight};
    }
    if (score <= best_score) return;
    best_score = score;
    best = std::move(normal);
  };
  Path path{.losses = {-lbfgs.iterate().log_density}};
  const auto can_go_on = [&] {
    return std::ssize(path.losses) <= options.iterations &&
           !(best && options.stop_token.stop_requested());
  };
  // Far from the posterior the widths say little about it, so each leg starts from fresh ones. The
  // path ends once they open no way up.
  for (std::int64_t leg = first_leg; can_go_on(); leg *= 2) {
    const double before = lbfgs.iterate().log_density;
    widths = widths_at(*evaluator, lbfgs.iterate(), widths);
    lbfgs.rescale(widths.values);
    Vector variances = widths.values.cwiseAbs2();
    consider(LocalNormal(lbfgs.iterate(), {}, variances));
    consider(LocalNormal(lbfgs.iterate(), lbfgs.secants(), variances));
    for (std::int64_t step = 0; step < leg && can_go_on() && lbfgs.step(); ++step) {
      path.losses.push_back(-lbfgs.iterate().log_density);
      if (lbfgs.secants().empty()) continue;
      variances = updated_variances(variances, lbfgs.secants().back());
      consider(LocalNormal(lbfgs.iterate(), lbfgs.secants(), variances));
    }
    if (lbfgs.iterate().log_density < before + least_path_gain + lbfgs.iterate().rounding()) break;
  }
  while (best && std::ssize(path.draws) < options.draws_per_path.value_or(options.draws)) {
    path.draws.push_back(best->draw(*evaluator, random));
  }
  return path;
}

// The draws of all paths, with their smoothed weights.
struct Pool {
  Pool(const Target& target, const OptimizeOptions& options, const mcmc::Starts& given) {
    const mcmc::Starts starts = checked_starts("pathfinder", target, options, given, options.paths);
    std::vector<Path> paths(starts.size());
    mcmc::for_each_chain(static_cast<int>(starts.size()), options.threads, [&](int i, const auto&) {
      paths[i] = follow_path(target, starts[i], options,
                             {options.seed, mcmc::RandomStream::for_paths + i});
      return true;
    });
    for (Path& path : paths) {
      for (Draw& draw : path.draws) {
        positions.push_back(std::move(draw.position));
        log_weights.push_back(draw.log_weight);
      }
      if (path.draws.empty()) continue;
      if (record.losses.empty() || path.losses.back() < record.losses.back())
        record.losses = path.losses;
    }
    if (positions.empty()) {
      throw Error(
          "pathfinder: no path found a normal with a finite density. Try other initial values");
    }
    weights = judge_weights(
        log_weights, "Try more --paths, or use it as a start: sample --init pathfinder.", record);
  }

  Approximation record{.method = "Pathfinder"};
  std::vector<std::vector<double>> positions;
  std::vector<double> log_weights;  // as they were before smoothing
  std::vector<double> weights;
};

}  // namespace

Fit fit_pathfinder(const Target& target, const OptimizeOptions& options,
                   const mcmc::Starts& starts) {
  const Selection kept(target.variables(), options.sites, options.coords);
  const Pool pool(target, options, starts);
  mcmc::RandomStream random(options.seed, 0);
  std::vector<std::int64_t> chosen(pool.positions.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  if (options.resample) chosen = resample_shuffled(pool.weights, options.draws, random);
  std::vector<std::vector<double>> positions;
  std::vector<double> log_weights;
  for (const std::int64_t index : chosen) {
    positions.push_back(pool.positions[index]);
    log_weights.push_back(pool.log_weights[index]);
  }
  Fit fit = fit_at(
      target, kept, positions, pool.record,
      {.seed = options.seed,
       .options = {{"iterations", text(options.iterations)}, {"paths", text(options.paths)}}},
      options.stop_token.stop_requested());
  if (options.log_densities)
    fit = with_log_densities(fit, own_log_densities(target, positions), log_weights);
  return options.resample ? fit : with_log_weights(fit, std::move(log_weights));
}

mcmc::Starts pathfinder_starts(const Target& target, const NutsOptions& options,
                               const mcmc::Starts& starts) {
  // No stop token: a run that is resumed must find the same starts.
  Pool pool(target,
            {.iterations = most_iterations_for_starts,
             .seed = options.seed,
             .draws = draws_for_starts,
             .paths = std::max(options.chains, OptimizeOptions().paths),
             .threads = options.threads},
            starts);
  mcmc::RandomStream random(options.seed, mcmc::RandomStream::for_starts - 1);
  mcmc::Starts chosen;
  while (std::ssize(chosen) < options.chains) {
    const std::int64_t index = resample_shuffled(pool.weights, 1, random)[0];
    chosen.push_back(pool.positions[index]);
    const double weight = std::exchange(pool.weights[index], 0);
    if (std::ranges::max(pool.weights) < 1e-300) pool.weights[index] = weight;
  }
  return chosen;
}

}  // namespace tracery::detail::inline infer
