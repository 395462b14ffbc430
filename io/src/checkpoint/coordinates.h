// The coordinates that warm-up chose for a chain, in a checkpoint.
#pragma once

#include <proto/checkpoint.pb.h>
#include <tracery/infer/nuts.h>

#include <optional>

#include "infer/journal.h"

namespace tracery::detail::inline io {

void write_coordinates(const mcmc::Coordinates& coordinates, proto::CheckpointTuning& out);
// Nothing if they are damaged.
std::optional<mcmc::Coordinates> read_coordinates(const proto::CheckpointTuning& saved,
                                                  std::size_t dimension);

// Another release may find other effects in the same model. A chain whose saved centring does not
// lead to its position then goes on in the model's coordinates, which is slower and as valid.
void keep_coordinates_that_hold(const Target& target, const NutsOptions& options,
                                mcmc::ChainLog& log);

}  // namespace tracery::detail::inline io
