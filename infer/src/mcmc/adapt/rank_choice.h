// How many axes a metric should have, by counts of operations as Target::gradient_cost has them.
#pragma once

#include "mcmc/adapt/low_rank_fit.h"

namespace tracery::mcmc {

// A leapfrog step with its gradient and its share of the tree.
double step_cost(double gradient_cost, std::size_t dimension, std::size_t rank);

// How many axes to fit, of those that so many draws can tell and the budget allows; 0 for no fit.
std::size_t rank_to_search(std::size_t dimension, std::size_t draws, std::size_t rank_in_use,
                           double budget);

// The axes that make an effective draw cheapest: none, unless they promise a clear gain.
std::vector<Axis> worthwhile_axes(const LowRankFit& fit, double gradient_cost);

}  // namespace tracery::mcmc
