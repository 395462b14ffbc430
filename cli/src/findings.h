// What a command prints of a fit, with names and labels made safe for a terminal.
#pragma once

#include <tracery/fit/fit.h>
#include <tracery/fit/summary.h>

#include <iosfwd>
#include <string>
#include <vector>

namespace tracery::cli {

// Of all sites if none are named.
Summary printable_summary(const Fit& fit, const std::vector<std::string>& sites);

// The table, and what the method says of its quality.
void print_summary(std::ostream& out, const Fit& fit, const Summary& summary);
void print_warnings(std::ostream& out, const std::vector<std::string>& warnings);

// "4 chains of 1000 draws"
std::string size_of(const Fit& fit);

}  // namespace tracery::cli
