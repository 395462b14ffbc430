// The records of a fit's chains, to and from the groups sample_stats and sampler.
#pragma once

#include <tracery/fit/fit.h>

#include "netcdf/contents.h"

namespace tracery::detail::inline io::netcdf {

// There is no sample_stats unless the fit has statistics. Its variables are not looked at.
void add_records(Groups& groups, const std::string& prefix, const Fit& run);

// Those that are not part of a chain's record.
Values read_other_statistics(const Group& stats, const Shape& layout);

// Either group may be null. Without `sampler`, the counts are those of the kept draws.
std::vector<ChainRecord> read_records(const Group* stats, const Group* sampler,
                                      const Shape& layout);

// With the axes chain and draw in front, as far as the field has them.
Field chain_and_draw_first(Field field);

}  // namespace tracery::detail::inline io::netcdf
