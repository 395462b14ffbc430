// Finds nested groups that are written as a sum, such as mu + a[district] + b[school]. The data
// then tell b's sum with the terms above it, which are its loc in all but name.
#pragma once

#include <vector>

#include "effects/graph.h"
#include "effects/links.h"

namespace tracery::detail::inline model {

// Gives parents to the effects in such sums.
void find_nesting(const Graph& graph, Arrays captures, std::vector<Effect>& effects);

}  // namespace tracery::detail::inline model
