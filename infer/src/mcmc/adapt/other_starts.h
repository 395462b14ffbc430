// Some starts lead to a local mode of no weight, which a chain never leaves.
#pragma once

#include "mcmc/chain.h"

namespace tracery::mcmc {

// Climbs from one more random start, or several, for up to `gradients` evaluations. The chain moves
// there only if its own mode is shown to be negligible, so that modes which matter still show in
// R-hat.
void try_other_starts(const Target& target, Evaluator& evaluator, Chain& chain, int gradients);

}  // namespace tracery::mcmc
