// The ranges of the sampler's options, and the names of its enumerations.
#include <tracery/infer/nuts.h>

#include <algorithm>

#include "infer/run_plan.h"
#include "option_checks.h"

namespace tracery {

std::string_view name_of(Adapt adapt) {
  switch (adapt) {
    case Adapt::automatic:
      return "auto";
    case Adapt::diag:
      return "diag";
    case Adapt::low_rank:
      return "low-rank";
    case Adapt::stan:
      return "stan";
  }
  throw Error("nuts: adapt must be one of the values of Adapt");
}

void NutsOptions::validate() const {
  const detail::OptionCheck require{"nuts"};
  name_of(adapt);
  require(chains >= 1, "chains", "at least 1", chains);
  require(warmup >= 0, "warmup", "at least 0", warmup);
  require(draws >= 1, "draws", "at least 1", draws);
  require(thin >= 1, "thin", "at least 1", thin);
  require(threads >= 0, "threads", "at least 0", threads);
  require(target_accept > 0 && target_accept < 1, "target_accept", "above 0 and below 1",
          target_accept);
  // A deeper tree's steps would not fit an int.
  require(max_tree_depth >= 1 && max_tree_depth <= 30, "max_tree_depth", "from 1 to 30",
          max_tree_depth);
  if (const auto wanted = kernel ? kernel->target_accept() : std::nullopt) {
    require(*wanted > 0 && *wanted < 1, "the kernel's target_accept", "above 0 and below 1",
            *wanted);
  }
  if (target_ess) require(*target_ess > 0, "target_ess", "above 0", *target_ess);
  if (deadline_seconds) {
    require(*deadline_seconds >= 0, "deadline_seconds", "at least 0", *deadline_seconds);
  }
  if (std::ranges::count(sinks, nullptr) > 0) throw Error("nuts: one of the sinks is null");
}

int NutsOptions::kept_draws() const {
  validate();
  return (draws - 1) / thin + 1;
}

mcmc::RunPlan mcmc::plan_of(const NutsOptions& options) {
  std::map<std::string, std::string> others;
  if (!options.auto_geometry) others["auto_geometry"] = "off";
  return {.settings = {.seed = options.seed,
                       .warmup = options.warmup,
                       .draws = options.draws,
                       .thin = options.thin,
                       .target_accept = options.target_accept,
                       .max_tree_depth = options.max_tree_depth,
                       .kernel = options.kernel ? options.kernel->name() : "nuts",
                       .adapt = std::string(name_of(options.kernel ? Adapt::stan : options.adapt)),
                       .options = others},
          .chains = options.chains,
          .kept_draws = options.kept_draws(),
          .may_end_early = options.target_ess || options.deadline_seconds,
          .sites = options.sites};
}

}  // namespace tracery
