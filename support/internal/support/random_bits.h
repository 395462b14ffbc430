#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace tracery::detail::inline support {

// One of 2^52 evenly spaced numbers in [0, 1), from the highest bits. The conversion is from a
// signed integer, which takes one instruction.
constexpr double uniform_from_bits(std::uint64_t bits) {
  return static_cast<double>(static_cast<std::int64_t>(bits >> 12U)) * 0x1p-52;
}

// The Threefry cipher of 20 rounds (Salmon, Moraes, Dror and Shaw 2011), in the two sizes below.
// `rotations` has one entry for each pair of words in each of eight rounds.
template <class Word, std::size_t N>
[[gnu::always_inline]] constexpr std::array<Word, N> threefry_rounds(
    std::array<Word, N> x, const std::array<Word, N>& key, Word parity,
    const std::array<int, 4 * N>& rotations) {
  std::array<Word, N + 1> schedule{};
#pragma GCC unroll 4
  for (std::size_t i = 0; i < N; ++i) {
    x[i] += schedule[i] = key[i];
    parity ^= key[i];
  }
  schedule[N] = parity;
#pragma GCC unroll 20
  for (std::size_t round = 0; round < 20; ++round) {
#pragma GCC unroll 2
    for (std::size_t pair = 0; pair < N / 2; ++pair) {
      Word& partner = x[(2 * (pair + round % 2) + 1) % N];
      x[2 * pair] += partner;
      partner = std::rotl(partner, rotations[round % 8 * (N / 2) + pair]) ^ x[2 * pair];
    }
    if (round % 4 != 3) continue;
    const std::size_t injection = round / 4 + 1;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < N; ++i) x[i] += schedule[(injection + i) % (N + 1)];
    x[N - 1] += injection;
  }
  return x;
}

using Words2x32 = std::array<std::uint32_t, 2>;
using Words4x64 = std::array<std::uint64_t, 4>;

constexpr Words2x32 threefry_2x32(const Words2x32& counter, const Words2x32& key) {
  return threefry_rounds(counter, key, 0x1BD11BDAU, {13, 15, 26, 6, 17, 29, 16, 24});
}

[[gnu::always_inline]] constexpr Words4x64 threefry_4x64(const Words4x64& counter,
                                                         const Words4x64& key) {
  return threefry_rounds(counter, key, std::uint64_t{0x1BD11BDAA9FC1A22},
                         {14, 16, 52, 57, 23, 40, 5, 37, 25, 33, 46, 12, 58, 22, 32, 32});
}

}  // namespace tracery::detail::inline support
