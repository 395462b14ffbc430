#pragma once

#include <vector>

#include "passes/reroll/pack_values.h"

namespace tracery::detail::inline compiler {

// Stages packs that read each other in a circle: as a scan if their steps are many and alike, and
// otherwise step by step. What they read from other packs must be known.
void compute_recurrence(PackValues& values, const std::vector<int>& packs);

}  // namespace tracery::detail::inline compiler
