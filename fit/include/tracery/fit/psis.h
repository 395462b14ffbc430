// Pareto-smoothed importance sampling (Vehtari et al. 2024): steadies importance weights, and says
// whether they can be trusted.
#pragma once

#include <tracery/core/array.h>

#pragma GCC visibility push(default)
namespace tracery {

struct PsisOptions {
  double r_eff = 1;  // the draws' effective sample size, over their number
};

struct Psis {
  Array log_weights{};  // smoothed; the weights sum to 1
  // The shape of the weights' tail. It is -infinity if the largest weights are all equal, and
  // infinity if no tail can be fitted to them; neither is smoothed.
  double pareto_k = 0;
  double good_k = 0;  // the highest pareto_k that can be trusted with this many draws
};

// Takes a vector of at least 25 log weights, which need not be normalised and may be -infinity.
Psis psis(const Array& log_weights, const PsisOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
