// A netCDF file. libnetcdf reads it in a child process, so the coverage is that of the parent.
#include "io/src/netcdf/reader.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/use_fit.h"

void tracery::fuzz::read(std::string_view bytes) { use_fit(detail::parse_netcdf(bytes, "fit.nc")); }
