// A chain's random numbers. They depend on the seed and the chain alone, not on the thread or on
// the standard library.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include "support/random_bits.h"

namespace tracery::mcmc {

class RandomStream {
 public:
  using Buffer = std::array<std::uint64_t, 32>;

  // In the place of a chain, for the work that comes before the chains.
  static constexpr std::uint64_t for_paths = std::uint64_t{1} << 32;
  static constexpr std::uint64_t for_starts = for_paths - 1;
  static constexpr std::uint64_t for_pilot = for_paths - 3;

  RandomStream(std::uint64_t seed, std::uint64_t chain) : seed_(seed), chain_(chain) {}

  std::uint64_t bits() {
    if (used_ == buffer_.size()) refill();
    return buffer_[used_++];
  }

  // Strictly between 0 and 1.
  double uniform() { return detail::uniform_from_bits(bits()) + 0x1p-53; }

  void fill_normal(std::span<double> draws);

  // How many words have been drawn, and the way back to that point.
  std::uint64_t words_used() const { return counter_ * words_per_count + used_ - buffer_.size(); }
  void seek(std::uint64_t words_used) {
    const std::size_t within_buffer = words_used % buffer_.size();
    counter_ = (words_used - within_buffer) / words_per_count;
    refill();
    used_ = within_buffer;
  }

 private:
  static constexpr std::uint64_t words_per_count = 4;

  void refill();

  std::uint64_t seed_;
  std::uint64_t chain_;
  std::uint64_t counter_ = 0;
  Buffer buffer_{};
  std::size_t used_ = buffer_.size();
};

}  // namespace tracery::mcmc
