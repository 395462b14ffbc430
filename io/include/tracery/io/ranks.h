// Fits on several MPI ranks. Every rank must make the same calls. MPI starts at the first of them,
// and only under mpirun or srun; otherwise the process is the one rank.
//
// An Error on any rank is thrown, with the same message, on rank 0 or on all of them.
#pragma once

#include <tracery/data/data.h>
#include <tracery/infer/nuts.h>

#include <functional>
#include <optional>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

int this_rank();
int rank_count();

// Spreads the chains over the ranks. Rank 0 gets the fit of a single process, and calls its sinks
// and its progress callback.
std::optional<Fit> nuts_over_ranks(const std::function<void()>& model,
                                   const NutsOptions& options = {});

// This rank's rows of a CSV table, of which it reads little else. Labels have the same codes on
// all.
Data read_shard(const std::string& path);

// Calls `fit` on rank 0, with a model whose sharded plate spans the `rows` of all ranks. The others
// compute their parts of each gradient until it returns. `shared` must be the same on all ranks,
// and the model gets both as one Data. `threads` is for each rank; 0 is its share of the
// processors.
void with_shards(const std::function<void(const Data&)>& model, const Data& shared,
                 const Data& rows,
                 const std::function<void(const std::function<void()>& model)>& fit,
                 int threads = 0);

}  // namespace tracery
#pragma GCC visibility pop
