// Reads a stored fit back.
#pragma once

#include <tracery/fit/fit.h>

#include <string>

#pragma GCC visibility push(default)
namespace tracery {

// From a netCDF file, a Stan CSV file or a folder with one of those for each chain. CmdStan's own
// files will do.
Fit read_fit(const std::string& folder_or_file);

// As `loo` takes it: the group log_likelihood of a netCDF file, or the variable log_lik of Stan CSV
// files.
Values read_log_likelihood(const std::string& folder_or_file);

}  // namespace tracery
#pragma GCC visibility pop
