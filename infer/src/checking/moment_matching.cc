#include "checking/moment_matching.h"

#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>
#include <tracery/distributions/bijections.h>
#include <tracery/fit/psis.h>

#include <algorithm>
#include <cmath>

#include "core/interpreter.h"
#include "model/initial_values.h"
#include "model/predictions.h"

namespace tracery::detail::inline infer {
namespace {

constexpr int most_moves = 30;
constexpr std::int64_t draws_per_matched_coordinate = 10;  // for a covariance

Array positions_of(const std::function<void()>& model, const StagedModel& staged, const Fit& fit) {
  const Predictor predictor = ScoredModel(model, fit, {}).compile([&](const Trace& sites) {
    Leaves points;
    for (const StagedModel::Latent& latent : staged.latents()) {
      const Site& site = sites[latent.name];
      points.push_back(coordinates_of(latent, site.distribution.bijection().inverse(site.value)));
    }
    const Array position = tree::ravel(points).flat;
    return Predictor::Results{{"position", {{.shape = position.shape()}, position}}};
  });
  const Array found = predictor(fit, 0)[0];
  return reshape(found, {-1, found.shape().back()});
}

Closure joint_and_observation(const StagedModel& model, std::int64_t dimension,
                              const std::vector<std::string>& sites) {
  Leaves parts;
  for (const Type& type : model.coordinate_types()) parts.push_back(zeros(type.shape));
  return stage_function(
      std::vector<Type>{{DType::f64, {dimension}}, {DType::i64, {}}}, [&](Arrays in) {
        const Leaves coordinates = tree::Raveler<Array>(parts).split(in[0]);
        const Trace trace = model.trace_at(coordinates);
        const auto observed = observations_in(trace);
        Leaves terms;
        terms.reserve(sites.size());
        for (const std::string& name : sites)
          terms.push_back(std::ranges::find(observed, name, [](const auto& entry) {
                            return entry.first;
                          })->second->log_prob());
        return Leaves{model.log_density_at(coordinates), tree::ravel(terms).flat[in[1]]};
      });
}

// x -> (x - from) factor + to, where the factor is a diagonal or an upper triangle.
struct Move {
  Array forward(const Array& x) const {
    return (factor.rank() < 2 ? (x - from) * factor : matmul(x - from, factor)) + to;
  }
  Array inverse(const Array& y) const {
    return (factor.rank() < 2 ? (y - to) / factor : matmul(y - to, inv(factor))) + from;
  }
  Array log_det() const { return sum(log(factor.rank() < 2 ? factor : diagonal(factor))); }

  Array from, to, factor;
};

// Gives the draws the weighted mean, and from `moments` 2 on their variances, or for 3 their
// covariance.
Move matching(const Array& x, const Array& log_weights, int moments) {
  const Array weights = exp(log_weights);
  Move move{mean(x, 0), matmul(weights, x), ones({x.shape()[1]})};
  const Array plain = (x - move.from) / std::sqrt(static_cast<double>(x.shape()[0]));
  const Array weighted = (x - move.to) * expand_dims(sqrt(weights), 1);
  const auto root = [](const Array& rows) {
    return transpose(cholesky(matmul(transpose(rows), rows)));
  };
  if (moments == 2) move.factor = sqrt(sum(square(weighted), 0) / sum(square(plain), 0));
  if (moments == 3) move.factor = solve_triangular(root(plain), root(weighted), {.lower = false});
  return move;
}

// A point without a density has no weight.
Psis smoothed(const Array& log_weights) {
  const Array usable = where(isfinite(log_weights), log_weights, -INFINITY);
  return any(isfinite(usable)).item<bool>() ? psis(usable) : Psis{usable, INFINITY};
}

}  // namespace

MomentMatcher::MomentMatcher(const std::function<void()>& model, const Fit& fit,
                             const std::vector<std::string>& sites)
    : model_(model, {.method = "loo"}),
      positions_(positions_of(model, model_, fit)),
      densities_(joint_and_observation(model_, positions_.shape()[1], sites)) {}

MomentMatcher::Densities MomentMatcher::densities_at(const Array& positions,
                                                     std::int64_t observation) const {
  const Leaves found =
      densities_.for_each_row(Leaves{positions, full(positions.shape().first(1), observation)});
  return {found[0], found[1]};
}

MomentMatcher::Term MomentMatcher::operator()(std::int64_t observation, double good_k) const {
  // A fit has an angle but not its radius, so it does not tell where the coordinates were.
  if (!model_.angles().empty() || !all(isfinite(positions_)).item<bool>()) return {NAN, INFINITY};
  const std::int64_t draws = positions_.shape()[0];
  const int most_moments = draws >= draws_per_matched_coordinate * positions_.shape()[1] ? 3 : 2;
  const Densities first = densities_at(positions_, observation);
  Array moved = positions_;
  Psis weights = smoothed(-first.likelihood);
  std::vector<Move> moves;
  // It aims well below the limit, since k is noisy.
  for (int moments = 1;
       moments <= most_moments && weights.pareto_k > good_k / 2 && std::ssize(moves) < most_moves;
       ++moments) {
    const Move move = matching(moved, weights.log_weights, moments);
    if (!isfinite(move.log_det()).item<bool>()) continue;
    const Array trial = move.forward(moved);
    const Densities there = densities_at(trial, observation);
    Psis better = smoothed(there.joint - there.likelihood - first.joint);
    if (!(better.pareto_k < weights.pareto_k)) continue;
    moves.push_back(move);
    moved = trial;
    weights = std::move(better);
    moments = 0;
  }
  if (moves.empty()) return {NAN, INFINITY};

  // The likelihood's mean needs draws from where it is high as well. So every other draw stays, and
  // each is weighed against the mixture of the posterior and its moved copy.
  const Array mixed = where(expand_dims(arange(draws) % 2 == 0, 1), moved, positions_);
  Array origins = mixed;
  Array log_det = 0.0;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    origins = move->inverse(origins);
    log_det += move->log_det();
  }
  const Densities there = densities_at(mixed, observation);
  // These weights are nearly flat at their top, so they have no tail whose k would say more.
  const Array of_copy = densities_at(origins, observation).joint - log_det;
  const Psis last = smoothed(there.joint - there.likelihood -
                             logaddexp(there.joint, where(isnan(of_copy), -INFINITY, of_copy)));
  return {
      logsumexp(where(isfinite(last.log_weights), last.log_weights + there.likelihood, -INFINITY))
          .item(),
      weights.pareto_k};
}

}  // namespace tracery::detail::inline infer
