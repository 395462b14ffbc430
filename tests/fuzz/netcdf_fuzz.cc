// A netCDF file. libnetcdf reads it in a child process, so the coverage is that of the parent.
#include "fuzz/fuzz.h"
#include "fuzz/use_fit.h"
#include "netcdf/reader.h"

void tracery::fuzz::read(std::string_view bytes) { use_fit(detail::parse_netcdf(bytes, "fit.nc")); }
