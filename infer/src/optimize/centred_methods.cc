// Laplace's approximation and Pathfinder in the coordinates that centre a model's effects.
#include <tracery/core/ops.h>

#include "centred_target.h"
#include "optimize/methods.h"

namespace tracery {
namespace detail::inline infer {
namespace {

Fit run_centred(decltype(&find_mode) method, const Target& target, const OptimizeOptions& options,
                mcmc::Starts starts) {
  options.validate();
  const std::unique_ptr<CentredTarget> centred =
      options.auto_geometry
          ? CentredTarget::of(target, {starts.empty() ? std::span<const double>() : starts[0],
                                       options.seed, options.threads, options.stop_token})
          : nullptr;
  if (!centred) return method(target, options, starts);
  for (std::vector<double>& start : starts) start = centred->standardised(start);
  Fit fit = centred->described(method(*centred, options, starts));

  Approximation record = fit.approximation().value();
  if (!record.estimates.contains("auto_loc")) return fit;
  const Array loc = record.estimates["auto_loc"];
  const Array root = centred->own_directions(loc, cholesky(record.estimates["auto_covariance"]));
  record.estimates.set("auto_loc", centred->own_position(loc).first);
  record.estimates.set("auto_covariance", matmul(root, transpose(root)));
  return fit.with_approximation(std::move(record));
}

}  // namespace

Fit run_laplace(const Target& target, const OptimizeOptions& options, const mcmc::Starts& starts) {
  check_size_for_laplace(target);
  return run_centred(fit_laplace, target, options, starts);
}

Fit run_pathfinder(const Target& target, const OptimizeOptions& options,
                   const mcmc::Starts& starts) {
  return run_centred(fit_pathfinder, target, options, starts);
}

}  // namespace detail::inline infer

Fit laplace(const Target& target, const OptimizeOptions& options) {
  return detail::run_laplace(target, options, {});
}

Fit pathfinder(const Target& target, const OptimizeOptions& options) {
  return detail::run_pathfinder(target, options, {});
}

}  // namespace tracery
