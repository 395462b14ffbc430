// What the forms of `nuts` and the command line have in common.
#pragma once

#include <tracery/infer/nuts.h>

#include <vector>

namespace tracery {
struct Summary;
}

namespace tracery::mcmc {

class Hosts;
class Journal;

// An unconstrained position for each chain, or none for random ones.
using Starts = std::vector<std::vector<double>>;

// Fails if the options ask for initial values and there are no starts.
Fit run_nuts(const Target& target, const NutsOptions& options, const Starts& starts,
             Journal* journal = nullptr, Hosts* hosts = nullptr);

// What target_ess is compared with: the lowest bulk or tail ESS. NaN if none is defined.
double lowest_ess(const Summary& summary);

RunSettings settings_of(const NutsOptions& options);

}  // namespace tracery::mcmc
