#include "approximation.h"

#include <tracery/core/ops.h>
#include <tracery/fit/psis.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "centred_target.h"
#include "core/origin.h"
#include "fit/draws.h"
#include "model/draw_seed.h"
#include "support/text.h"

namespace tracery::detail::inline infer {

Fit fit_of_draws(std::vector<Variable> variables, const std::vector<Array>& draws,
                 Approximation approximation, RunSettings settings, bool was_stopped) {
  std::vector<Array> chain;
  chain.reserve(draws.size());
  for (const Array& rows : draws) chain.push_back(expand_dims(rows, 0));
  return Fit(std::move(variables), std::move(chain), {{}},
             was_stopped ? StopReason::interrupted : StopReason::completed, {})
      .with_settings(std::move(settings))
      .with_approximation(std::move(approximation));
}

Fit fit_at(const Target& target, const Selection& kept,
           const std::vector<std::vector<double>>& positions, Approximation approximation,
           RunSettings settings, bool was_stopped) {
  detail::DrawStore store(kept.variables(), 1, static_cast<int>(positions.size()));
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  std::vector<double> values(values_per_draw(target.variables()));
  const std::span<double> picked(values.data(), kept.values_per_draw());
  for (std::size_t draw = 0; draw < positions.size(); ++draw) {
    record_values(target, *evaluator, {settings.seed.value_or(0), 0, draw}, positions[draw],
                  values);
    kept.pick(values, picked);
    store.put(0, draw, picked);
  }
  std::vector<Array> draws = std::move(store).release();
  for (Array& rows : draws) rows = rows[0];
  return fit_of_draws(kept.variables(), draws, std::move(approximation), std::move(settings),
                      was_stopped);
}

Fit with_log_weights(const Fit& fit, std::vector<double> log_weights) {
  return fit.with_statistics(
      {{"log_weight", {std::move(log_weights), {1, fit.draws_per_chain()}}}});
}

Fit with_log_densities(const Fit& fit, std::vector<double> log_p,
                       const std::vector<double>& log_weights) {
  const Array model(std::move(log_p), {1, fit.draws_per_chain()});
  return fit.with_statistics({{"log_p", model}, {"log_q", model - array(log_weights)}});
}

std::vector<double> own_log_densities(const Target& target,
                                      const std::vector<std::vector<double>>& positions) {
  const auto* centred = dynamic_cast<const CentredTarget*>(&target);
  const std::unique_ptr<Evaluator> evaluator = target.evaluator();
  std::vector<double> gradient(target.dimension());
  std::vector<double> densities;
  densities.reserve(positions.size());
  for (const std::vector<double>& position : positions) {
    const double log_det =
        centred != nullptr ? centred->own_position(array(position)).second.item() : 0;
    densities.push_back(evaluator->log_density(position, gradient) - log_det);
  }
  return densities;
}

std::vector<double> judge_weights(const std::vector<double>& log_weights, const char* advice,
                                  Approximation& approximation) {
  constexpr std::int64_t fewest_for_a_tail = 25;
  constexpr double rounding = 1e-6;
  Array weights = array(log_weights);
  weights = where(isfinite(weights), weights, -INFINITY);
  if (!any(isfinite(weights)).item<bool>()) {
    throw Error(approximation.method + ": the model's density is zero or not finite at every draw");
  }
  approximation.log_evidence = logsumexp(weights).item() - std::log(weights.size());
  if (weights.size() < fewest_for_a_tail) return softmax(weights).to_vector();
  if (max(weights).item() - min(weights).item() < rounding) weights = zeros_like(weights);

  const Psis smoothed = psis(weights);
  approximation.pareto_k = smoothed.pareto_k;
  if (smoothed.pareto_k > smoothed.good_k) {
    approximation.warnings.push_back(text(
        "Warning: Pareto k is ", fixed(smoothed.pareto_k, 2), ", above ", fixed(smoothed.good_k, 2),
        ", so the approximation is far from the posterior.\n  ", advice));
  }
  return exp(smoothed.log_weights).to_vector();
}

// Without branches, which random weights would make unpredictable: each index is written where its
// run of copies starts, over any that have none, and then fills that run.
void resample(std::span<const double> weights, double uniform, std::span<std::int64_t> chosen) {
  const std::int64_t count = std::ssize(chosen);
  const double scale = static_cast<double>(count) / std::reduce(weights.begin(), weights.end());
  std::int64_t end = std::ssize(weights);
  while (end > 1 && weights[end - 1] == 0) --end;
  std::ranges::fill(chosen, 0);
  double reached = uniform;
  for (std::int64_t i = 0; i < end; ++i) {
    const auto start = static_cast<std::int64_t>(reached);
    if (start >= count) break;
    chosen[start] = i;
    reached += weights[i] * scale;
  }
  std::int64_t latest = 0;
  for (std::int64_t& index : chosen) index = latest = std::max(latest, index);
}

std::vector<std::int64_t> resample_shuffled(std::span<const double> weights, std::int64_t count,
                                            mcmc::RandomStream& random) {
  std::vector<std::int64_t> chosen(count);
  resample(weights, random.uniform(), chosen);
  for (std::int64_t i = 1; i < count; ++i)
    std::swap(chosen[i], chosen[random_index(random, i + 1)]);
  return chosen;
}

}  // namespace tracery::detail::inline infer
