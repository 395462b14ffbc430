// How groups go to and come from the bytes of a netCDF file.
#pragma once

#include <string>
#include <vector>

#include "io/groups.h"
#include "support/files.h"

namespace tracery::detail::inline io::netcdf {

// Fills an empty file, and adds its checksum. Errors call it `name`.
void encode(const Groups& groups, const Descriptor& file, const std::string& name);

// The root's attributes and the groups in it that match a `wanted` shell pattern, with the
// attributes that are text and the fields of numbers or strings.
Groups decode(const Descriptor& file, std::vector<std::string> wanted, const std::string& name);

}  // namespace tracery::detail::inline io::netcdf
