// Gradients of three examples, written by hand as one pass over all the data.
#pragma once

#include <functional>
#include <vector>

namespace tracery::bench {

using Column = std::vector<double>;

// Returns the log density, up to a constant. The coordinates are those of the compiled model.
using FusedGradient = std::function<double(const double* position, double* gradient)>;

// Counties count from zero.
FusedGradient fused_radon(int counties, const Column& county, const Column& log_uppm,
                          const Column& floor, const Column& log_radon);
FusedGradient fused_wells(const Column& distance, const Column& arsenic, const Column& education,
                          const Column& switched);
FusedGradient fused_volatility(const Column& returns);

}  // namespace tracery::bench
