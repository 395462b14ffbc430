// Sums over the paths of independent Markov chains, or picks one path for each.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline model {

// What becomes of a state's alternatives.
enum class Combine { sum, best };

// Over the leading axis of log weights.
Array combine_states(const Array& log_weights, Combine combine);
// Gumbel noise, which turns the best state into a draw. Zeros if the key has no value.
Array choice_noise(const Array& key, const Shape& shape);

// Log weights for T steps of B chains with K states. A move looks back on S = K^order histories,
// whose oldest state counts most.
struct MarkovChains {
  Array first;  // [K, B]
  Array local;  // [T, K, B]
  Array moves;  // [T - 1 or 1, S, K, B]

  // [B]
  Array total(Combine combine) const;
  // [T, B]: a draw or, if the key has no value, the best.
  Array path(const Array& key) const;
};

}  // namespace tracery::detail::inline model
