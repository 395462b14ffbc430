// Reads a stored fit back.
#pragma once

#include <tracery/fit/fit.h>

#include <string>

namespace tracery {

// From a netCDF file, a Stan CSV file or a folder with one of those for each chain. CmdStan's own
// files will do.
Fit read_fit(const std::string& folder_or_file);

}  // namespace tracery
