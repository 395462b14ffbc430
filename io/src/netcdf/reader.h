// Reads the posterior of a netCDF file, ours or ArviZ's, with what it holds of the sampler.
#pragma once

#include <tracery/fit/fit.h>

#include <string>
#include <string_view>

namespace tracery::detail::inline io {

// How an HDF5 file starts, as every netCDF file with groups is.
inline constexpr std::string_view netcdf_signature = "\x89HDF\r\n\x1a\n";

Fit read_netcdf(const std::string& path);
// Empty if the file has none.
Values read_netcdf_log_likelihood(const std::string& path);
// Errors call the bytes `name`.
Fit parse_netcdf(std::string_view bytes, const std::string& name);

}  // namespace tracery::detail::inline io
