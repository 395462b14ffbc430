// The steps that a file and groups in memory have in common.
#pragma once

#include "netcdf/group_maker.h"

namespace tracery::detail::inline io::netcdf {

Leaves draws_of(const Fit& fit, const std::vector<Variable>& variables);
// For its first fields.
Group with_values(Group group, const Leaves& arrays);
// Sets the flag of each entry that is not 0 in some draw, as `loo` counts observations.
void flag_counted(const Array& log_likelihoods, std::vector<bool>& flags);
void add_surplus(Groups& groups, const Fit& run, const std::vector<Variable>& variables,
                 GroupMaker& maker);

}  // namespace tracery::detail::inline io::netcdf
