#pragma once

#include <cstdint>

namespace tracery::detail::inline support {

// One of 2^52 evenly spaced numbers in [0, 1), from the highest bits. The conversion is from a
// signed integer, which takes one instruction.
constexpr double uniform_from_bits(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 12U)) * 0x1p-52;
}

}  // namespace tracery::detail::inline support
