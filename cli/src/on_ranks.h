// What the commands that fit a model do under mpirun.
#pragma once

#include "cli/src/inputs.h"

namespace tracery::cli {

// Every rank must call it. Loads the data, and calls `fit` on rank 0. With --shards, that gets a
// program whose model spans the rows of all ranks.
void fit_on_first_rank(const Program& program, const Inputs& inputs, std::ostream& out,
                       const std::function<void(const Program&, const Data&)>& fit);

}  // namespace tracery::cli
