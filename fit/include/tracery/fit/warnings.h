// Says in words how far a fit can be trusted, from all of its elements.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/fit/summary.h>

#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// One line with the highest R-hat and the lowest bulk and tail ESS, and whose they are.
std::string worst_diagnostics(const Summary& summary);

// One line with the settings that are known: "seed 1, draws 1000, guide mean-field".
std::string describe(const RunSettings& settings);

// One line with the method, its last loss, its evidence and Pareto k, as far as it has them.
std::string describe(const Approximation& approximation);

// Each says what is wrong and, on a second line, what to try.
std::vector<std::string> warnings(const Fit& fit, const Summary& summary);

}  // namespace tracery
#pragma GCC visibility pop
