// What the methods other than MCMC share: their draws as a Fit, and importance weights.
#pragma once

#include <tracery/fit/fit.h>

#include <tracery/infer/target.h>
#include "fit/draws.h"
#include "mcmc/random_stream.h"

namespace tracery::detail::inline infer {

// One chain, without statistics. Each array has a row for each draw.
Fit fit_of_draws(std::vector<Variable> variables, const std::vector<Array>& draws,
                 Approximation approximation, RunSettings settings, bool was_stopped = false);
// Likewise, of a target's variables at unconstrained positions.
Fit fit_at(const Target& target, const Selection& kept,
           const std::vector<std::vector<double>>& positions, Approximation approximation,
           RunSettings settings, bool was_stopped = false);

// The weights of the fit's draws, as the statistic "log_weight".
Fit with_log_weights(const Fit& fit, std::vector<double> log_weights);

// The model's log density at each draw as "log_p", and that less the draw's weight as "log_q".
Fit with_log_densities(const Fit& fit, std::vector<double> log_p,
                       const std::vector<double>& log_weights);
// In the model's own coordinates, also if the target has centred them.
std::vector<double> own_log_densities(const Target& target,
                                      const std::vector<std::vector<double>>& positions);

// Adds the evidence and Pareto k, with a warning that ends in `advice` if k is high. The weights
// are the posterior's density over the approximation's. Returns them smoothed, and summing to one.
std::vector<double> judge_weights(const std::vector<double>& log_weights, const char* advice,
                                  Approximation& approximation);

// Systematic resampling: fills `chosen` with rising indices, each about as often as its weight
// says.
void resample(std::span<const double> weights, double uniform, std::span<std::int64_t> chosen);
// As many indices, in random order.
std::vector<std::int64_t> resample_shuffled(std::span<const double> weights, std::int64_t count,
                                            mcmc::RandomStream& random);

// Each of 0 to before `count` is equally likely.
inline std::int64_t random_index(mcmc::RandomStream& random, std::int64_t count) {
  return static_cast<std::int64_t>(random.uniform() * static_cast<double>(count));
}

}  // namespace tracery::detail::inline infer
