// What commands do under mpirun.
#pragma once

#include "inputs.h"

namespace tracery::cli {

// Every rank must call it first. Ranks form one job if they have the same program, folder and
// `words`, and from then on each job is a world of its own. Jobs may not write to the same place.
void split_into_jobs(const std::vector<std::string>& words);

// Every rank must call it. Loads the data, and calls `fit` on rank 0. With --shards, that gets a
// program whose model spans the rows of all ranks.
void fit_on_first_rank(const Program& program, const Inputs& inputs, std::ostream& out,
                       const std::function<void(const Program&, const Data&)>& fit);

}  // namespace tracery::cli
