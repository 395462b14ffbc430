// The No-U-Turn Sampler, with a step size and a metric adapted during warm-up.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/infer/kernel.h>
#include <tracery/infer/sink.h>
#include <tracery/infer/target.h>
#include <tracery/pytree/frozen_dict.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// How far one chain has come.
struct Progress {
  int chain = 0;
  std::int64_t done = 0;  // transitions, of warm-up and sampling together
  std::int64_t total = 0;
  bool warming_up = false;
  std::int64_t divergences = 0;  // after warm-up
};

// How warm-up finds the metric.
enum class Adapt {
  automatic,  // as low_rank, with only the directions that save more work than they cost
  diag,       // a scale for each coordinate, from draws and their gradients
  low_rank,   // as diag, and also the directions in which the posterior is wide or narrow
  stan,       // a scale for each coordinate, from the draws of Stan's windows
};

// As the command line spells it: "auto", "diag", "low-rank" or "stan".
std::string_view name_of(Adapt adapt);

// Where a latent without an initial value starts.
enum class InitStrategy {
  uniform,     // in (-2, 2) on the unconstrained scale
  prior,       // at a draw from its prior or, if that cannot be drawn from, as `uniform`
  pathfinder,  // all latents, at a draw of Pathfinder, whose paths start as for `uniform`
};

struct NutsOptions {
  int chains = 4;
  int warmup = 1000;
  int draws = 1000;  // transitions a chain after warm-up
  int thin = 1;      // keeps the last transition, and every thin-th one before it
  std::uint64_t seed = 0;
  int threads = 0;  // 0 is as many as are useful; the draws do not depend on it
  double target_accept = 0.8;
  int max_tree_depth = 10;
  std::vector<Sink*> sinks{};  // not owned

  // Called from the chains' threads, one call at a time: when a chain starts, ends its warm-up and
  // ends, and about 20 times a second between. An exception from it ends the run.
  std::function<void(const Progress&)> progress{};

  Adapt adapt = Adapt::automatic;

  // Each of these may end the run before it has made `draws`; the fit says which did.
  std::optional<double> target_ess{};        // for the bulk and the tails of every element
  std::optional<double> deadline_seconds{};  // from the start of the chains
  std::stop_token stop_token{};

  // Values and the prior need a model, not a Target. The values are of latent sites, on the
  // constrained scale.
  FrozenDict<Array> init_values{};
  InitStrategy init_strategy = InitStrategy::uniform;

  // What the fit and the sinks get, and target_ess looks at; by default all variables.
  std::vector<std::string> sites{};
  Coords coords{};  // such as data.coords()

  // Takes the place of the No-U-Turn transition. Warm-up is then that of Adapt::stan.
  std::shared_ptr<const Kernel> kernel{};

  // Lets warm-up change the coordinates and the way of moving, where that pays. Without it, this is
  // plain NUTS on the model as it is written.
  bool auto_geometry = true;

  // Throws an Error that names the first option out of its range.
  void validate() const;
  // The number of draws that a chain keeps: draws / thin, rounded up.
  int kept_draws() const;
};

Fit nuts(const Target& target, const NutsOptions& options = {});
Fit nuts(const std::function<void()>& model, const NutsOptions& options = {});

// The same functions, by a name that suits any kernel.
inline Fit run_mcmc(const Target& target, const NutsOptions& options) {
  return nuts(target, options);
}
inline Fit run_mcmc(const std::function<void()>& model, const NutsOptions& options) {
  return nuts(model, options);
}

}  // namespace tracery
#pragma GCC visibility pop
