// The seed from which a recorded draw's random values are generated.
#pragma once

#include <tracery/infer/target.h>

#include <cstdint>
#include <span>

#include "support/random_bits.h"

namespace tracery::detail::inline model {

// It depends on nothing that a chain has done, so threads, ranks and checkpoints cannot change it.
// The key's last word keeps it apart from the random stream of every chain.
constexpr std::uint64_t draw_seed(std::uint64_t run_seed, std::uint64_t chain, std::uint64_t draw) {
  return threefry_4x64({draw, 0, 0, 0}, {run_seed, chain, 0, 1})[0];
}

// Which of a run's recorded draws this is.
struct DrawNumber {
  std::uint64_t run_seed;
  std::uint64_t chain;
  std::uint64_t draw;
};

// Writes the target's variables for that draw.
inline void record_values(const Target& target, Evaluator& evaluator, const DrawNumber& number,
                          std::span<const double> position, std::span<double> values) {
  if (!target.generates()) return evaluator.constrain(position, values);
  evaluator.generate(position, draw_seed(number.run_seed, number.chain, number.draw), values);
}

}  // namespace tracery::detail::inline model
