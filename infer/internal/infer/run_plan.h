// What a sink needs to know of a run that begins, in terms that suit any method.
#pragma once

#include <tracery/infer/sink.h>

#include <string>
#include <vector>

namespace tracery::mcmc {

struct RunPlan {
  RunSettings settings{};
  int chains = 0;
  int kept_draws = 0;                // of each chain
  bool may_end_early = false;        // so that `kept_draws` is only a cap
  std::vector<std::string> sites{};  // that were chosen; none for all
};

RunPlan plan_of(const NutsOptions& options);

}  // namespace tracery::mcmc
