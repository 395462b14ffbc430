// What a target can tell of why a run has diverged.
#pragma once

#include "mcmc/run/chain_run.h"

namespace tracery::mcmc {

// `gaps` are those of all chains together.
std::vector<std::string> divergence_notes(const Target& target, const Gaps& gaps);

}  // namespace tracery::mcmc
