// Between the C interface's arrays, and data and groups.
#pragma once

#include <tracery/c_api.h>
#include <tracery/data/data.h>

#include "io/groups.h"

namespace tracery::detail::inline capi {

// These copy.
Data data_of(const tracery_arrays& arrays);
netcdf::Groups groups_of(const tracery_arrays& arrays);

// Points into the groups, which it keeps until tracery_free_arrays.
const tracery_arrays* hand_out(netcdf::Groups groups);

}  // namespace tracery::detail::inline capi
