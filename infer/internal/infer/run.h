// What the forms of `nuts` and the command line have in common.
#pragma once

#include <tracery/fit/summary.h>
#include <tracery/infer/nuts.h>

#include <functional>
#include <vector>

#include "infer/hand_tuning.h"

namespace tracery::mcmc {

class Hosts;
class Journal;

// An unconstrained position for each chain, or none for random ones.
using Starts = std::vector<std::vector<double>>;

// If the options ask for no initial values there are no starts, and the model is not called.
Starts find_starts(const std::function<void()>& model, const Target& target,
                   const NutsOptions& options);

// Fails if the options ask for initial values and there are no starts.
Fit run_nuts(const Target& target, const NutsOptions& options, const Starts& starts,
             Journal* journal = nullptr, Hosts* hosts = nullptr, const HandTuning& by_hand = {});

// What target_ess is compared with: the lowest bulk or tail ESS. NaN if none is defined.
double lowest_ess(const Summary& summary);

}  // namespace tracery::mcmc
