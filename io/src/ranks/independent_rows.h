// Checks that a model's sharded rows do not meet, and finds what they depend on.
#pragma once

#include <tracery/data/data.h>
#include <tracery/handlers/site.h>

#include "core/storage.h"

namespace tracery::detail::inline io {

using DataModel = std::function<void(const Data&)>;

struct ShardPlan {
  std::string plate;
  // The latents and params outside the plate that its sites depend on.
  std::vector<std::pair<std::string, Type>> inputs;
};

// Throws, with the site named, unless the density is a sum over rows that may lie anywhere.
ShardPlan plan_shards(const DataModel& model, const Data& shared, const Data& rows);

bool is_sharded(const Site& site);
// The type of a latent or param that has no value yet, with the axes of the loops around it.
std::optional<Type> open_value(const Site& site);

// The shared data, and what `change` makes of each column of the rows.
Data with_columns(const Data& shared, const Data& rows,
                  const std::function<Array(const Array&)>& change);

}  // namespace tracery::detail::inline io
