// A summary as a table of text that stays short however many elements there are.
#pragma once

#include <tracery/fit/summary.h>

#include <string>
#include <vector>

namespace tracery::cli {

// How far the table goes: to the means, the quantiles, or the diagnostics of MCMC.
enum class Columns { value, spread, all };

std::string summary_table(const Summary& summary, Columns columns = Columns::all);

// The first column to the left, and the others to the right.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

}  // namespace tracery::cli
