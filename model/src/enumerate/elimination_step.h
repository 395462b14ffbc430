// One step of variable elimination: sums some sites out of all the factors that hold them.
#pragma once

#include <functional>

#include "enumerate/factor.h"
#include "enumerate/markov_chains.h"

namespace tracery::detail::inline model {

struct EliminationStep {
  std::vector<std::size_t> sites;
  Factor rest;
  // Fills in the states of `sites`, flat and counted from 0, given those of `rest`. A key without
  // a value asks for the best ones.
  std::function<void(Leaves& states, const Array& key)> choose;
};

// These give nothing if the factors tie the site's elements together in a way that they cannot
// undo.

// For a site whose elements are independent, given the other sites.
std::optional<EliminationStep> eliminate_independent(std::size_t site,
                                                     const std::vector<Factor>& factors,
                                                     EnumeratedSites sites, Combine combine);
// For a site in a scan, along with all that are tied to it step by step.
std::optional<EliminationStep> eliminate_chain(std::size_t site, const std::vector<Factor>& factors,
                                               EnumeratedSites sites, Combine combine);

}  // namespace tracery::detail::inline model
