// Compares a family with its cases in tests/reference/distributions.json.
#pragma once

#include <tracery/distributions/distribution.h>

#include <functional>
#include <string>

namespace tracery::testing {

using MakeDistribution = std::function<Distribution(const Values& params)>;

// Every field of every case, eagerly and under jit. There the parameters are symbolic, except for
// dimension, num_steps and event_shape.
void expect_reference_cases(const std::string& distribution, const MakeDistribution& make);

}  // namespace tracery::testing
