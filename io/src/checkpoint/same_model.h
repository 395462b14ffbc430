// Whether a checkpoint is of this model and data, although another processor or release computes
// their density a little differently.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include <tracery/infer/target.h>
#include "infer/journal.h"

namespace tracery::detail::inline io {

// What CheckpointRun holds of a point.
struct FirstPoint {
  std::span<const double> position;
  double log_density = 0;
  std::span<const double> values;
  std::optional<double> digest;
};

// Of the target's variables there. It tells two models apart, and gives no observation away.
double digest_at(const Target& target, std::span<const double> position);

// Throws an Error that starts with "it" if not. All positions have the target's dimension.
void check_same_model(const Target& target, const FirstPoint& first,
                      const std::vector<mcmc::ChainLog>& logs);

}  // namespace tracery::detail::inline io
