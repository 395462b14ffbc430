#pragma once

#include "enumerate/factor.h"

namespace tracery::detail::inline model {

// `terms` takes the states of each site, and gives the pointwise log densities of the sites that
// `names` lists. The factors have the same sum.
std::vector<Factor> tabulate(const Closure& terms, const std::vector<std::string>& names,
                             EnumeratedSites sites);

}  // namespace tracery::detail::inline model
