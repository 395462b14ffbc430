// The mode of a target as a Fit, and the checks that the optimisers share.
#include <tracery/core/ops.h>

#include "approximation.h"
#include "fit/draws.h"
#include "mcmc/starting_point.h"
#include "optimize/methods.h"
#include "optimize/mode_search.h"
#include "option_checks.h"

namespace tracery {
namespace detail::inline infer {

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
  const Mode mode = search_mode(target, *target.evaluator(), start, options);
  Approximation record{.method = "The mode, by L-BFGS", .losses = mode.losses};
  if (mode.verdict != Mode::Verdict::found) {
    record.method = "The highest point that L-BFGS reached";
    record.warnings.push_back("Warning: " + doubt_about(mode));
  }
  const std::vector<double> position(mode.at.position.begin(), mode.at.position.end());
  const Fit fit = fit_at(
      target, kept, {position}, record,
      {.seed = options.seed,
       .options = {{"iterations", text(options.iterations)}, {"jacobian", text(options.jacobian)}}},
      options.stop_token.stop_requested());
  for (const Variable& site : fit.variables())
    record.estimates.set(site.name, fit[site.name][0][0]);
  return fit.with_approximation(record);
}

}  // namespace detail::inline infer

void OptimizeOptions::validate() const {
  const detail::OptionCheck require{"optimize"};
  require.at_least(1, "iterations", iterations);
  require.at_least(1, "draws", draws);
  if (draws_per_path) require.at_least(1, "draws_per_path", *draws_per_path);
  require.at_least(1, "paths", paths);
  require.at_least(0, "threads", threads);
}

Fit optimize(const Target& target, const OptimizeOptions& options) {
  return detail::find_mode(target, options, {});
}

}  // namespace tracery
