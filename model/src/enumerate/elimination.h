// Sums discrete states out of a staged log density, by variable elimination.
#pragma once

#include "enumerate/factor.h"

namespace tracery::detail::inline model {

struct Enumeration {
  std::vector<EnumeratedSite> sites;
  Closure terms;                   // from the sites' states to pointwise log densities
  std::vector<std::string> names;  // of the site that each term is of

  // The logarithm of the sum over all states.
  Array log_total() const;
  // One array for each site: a joint draw or, if the key has no value, the most probable states.
  Leaves states(const Array& key) const;
};

}  // namespace tracery::detail::inline model
