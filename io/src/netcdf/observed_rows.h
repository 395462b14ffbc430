// ArviZ takes every entry of a log likelihood for an observation, so a file holds only those that
// are. The data and the predictions have the same rows, since ArviZ pairs them by position.
#pragma once

#include "netcdf/group_maker.h"

namespace tracery::detail::inline io::netcdf {

// A group with no fields stands for one that the file lacks.
struct RowGroups {
  Group observed;
  Group likelihood;
  Group replicated;
  Group unobserved{};  // takes the rows that `replicated` loses
};

// `counted` has a flag for each entry of a draw, for each of the first fields of the likelihood.
void keep_counted_rows(RowGroups& groups, const std::vector<std::vector<bool>>& counted,
                       GroupMaker& maker);

}  // namespace tracery::detail::inline io::netcdf
