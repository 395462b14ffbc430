// Opens warm-up: takes a chain from its start to the bulk of the nearest mode, and measures each
// coordinate's scale on the way. Transitions cannot, where the start is a million scales away or
// the density is 1e100 times too steep, because one step size must suit all coordinates.
#pragma once

#include "mcmc/chain.h"

namespace tracery::mcmc {

// Gives the chain its point and its first metric, for about `gradients` evaluations at most. It
// draws no random numbers, and stops short of the mode, so chains stay as far apart as draws are.
void climb_to_bulk(Evaluator& evaluator, Chain& chain, int gradients);

}  // namespace tracery::mcmc
