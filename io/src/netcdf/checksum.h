// A checksum of a whole netCDF file, since HDF5 has none for labels or for the index of chunks. It
// follows HDF5's last byte, where readers pass over it, and where a program that changes the file
// cuts it off. An attribute would outlive such a change, and then be wrong.
#pragma once

#include <string>

#include "support/files.h"

namespace tracery::detail::inline io::netcdf {

// Errors call the file `name`.
void append_checksum(const Descriptor& file, const std::string& name);
// False also if it has none.
bool has_wrong_checksum(const Descriptor& file, const std::string& name);

}  // namespace tracery::detail::inline io::netcdf
