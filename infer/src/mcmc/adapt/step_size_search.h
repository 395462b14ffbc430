#pragma once

#include "mcmc/chain.h"

namespace tracery::mcmc {

// Doubles or halves the chain's step size to the largest at which single leapfrog steps from its
// point are mostly accepted. Throws if there is no largest, as happens when the density is flat.
void search_step_size(Evaluator& evaluator, Chain& chain);

}  // namespace tracery::mcmc
