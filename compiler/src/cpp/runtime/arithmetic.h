// Helpers for exported C++: arithmetic that is defined for every operand. Integers wrap around.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace tracery::detail::exported {

constexpr double infinity = std::numeric_limits<double>::infinity();

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline bool in_range(std::int64_t index, std::int64_t size) { return index >= 0 && index < size; }

inline std::uint64_t to_bits(std::int64_t x) { return static_cast<std::uint64_t>(x); }

inline std::int64_t from_bits(std::uint64_t bits) {
  return bits >> 63U == 0 ? static_cast<std::int64_t>(bits) : -static_cast<std::int64_t>(~bits) - 1;
}

// Towards zero, and no further than the ends of the range. NaN gives 0.
inline std::int64_t to_integer(double x) {
  if (std::abs(x) < 0x1p63) return static_cast<std::int64_t>(x);
  if (x > 0) return std::numeric_limits<std::int64_t>::max();
  return x < 0 ? std::numeric_limits<std::int64_t>::min() : 0;
}

// NaN wins.
inline double maximum(double x, double y) { return x > y || std::isnan(x) ? x : y; }

// NaN wins.
inline double minimum(double x, double y) { return x < y || std::isnan(x) ? x : y; }

// Zero where x is zero, whatever y holds.
inline double guarded_multiply(double x, double y) { return x == 0 ? 0 : x * y; }

// With the sign of y.
inline double floor_remainder(double x, double y) {
  const double rest = std::fmod(x, y);
  return (y < 0 ? rest > 0 : rest < 0) ? rest + y : rest;
}

inline double floor_divide(double x, double y) {
  if (y == 0) return x / y;
  const double rest = std::fmod(x, y);
  return std::round((x - rest) / y) - ((y < 0 ? rest > 0 : rest < 0) ? 1 : 0);
}

inline std::int64_t integer_add(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) + to_bits(y));
}

inline std::int64_t integer_subtract(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) - to_bits(y));
}

inline std::int64_t integer_multiply(std::int64_t x, std::int64_t y) {
  return from_bits(to_bits(x) * to_bits(y));
}

inline std::int64_t integer_abs(std::int64_t x) { return x < 0 ? integer_subtract(0, x) : x; }

// With the sign of y; 0 if y is 0.
inline std::int64_t integer_remainder(std::int64_t x, std::int64_t y) {
  const std::int64_t rest = y == 0 || y == -1 ? 0 : x % y;
  return (y < 0 ? rest > 0 : rest < 0) ? rest + y : rest;
}

// 0 if y is 0.
inline std::int64_t integer_floor_divide(std::int64_t x, std::int64_t y) {
  if (y == 0 || y == -1) return integer_multiply(x, y);
  return x % y == integer_remainder(x, y) ? x / y : x / y - 1;
}

inline std::int64_t left_shift(std::int64_t x, std::int64_t count) {
  return to_bits(count) < 64 ? from_bits(to_bits(x) << count) : 0;
}

// Fills with zeros.
inline std::int64_t right_shift(std::int64_t x, std::int64_t count) {
  return to_bits(count) < 64 ? from_bits(to_bits(x) >> count) : 0;
}

inline std::int64_t word_at(std::int64_t bits, std::int64_t shift) {
  return right_shift(bits, shift & 63) & 0xffffffff;
}

inline double bits_to_uniform(std::int64_t bits) {
  return static_cast<double>(right_shift(bits, 12)) * 0x1p-52;
}

// Both words of a Threefry-2x32 block of 20 rounds (Salmon et al. 2011).
inline std::int64_t threefry(std::int64_t key_high, std::int64_t key_low, std::int64_t counter) {
  using Word = std::uint32_t;
  constexpr Word rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};
  const Word keys[3] = {static_cast<Word>(key_high), static_cast<Word>(key_low),
                        static_cast<Word>(key_high ^ key_low ^ 0x1BD11BDA)};
  Word high = static_cast<Word>(to_bits(counter) >> 32U) + keys[0];
  Word low = static_cast<Word>(counter) + keys[1];
  for (Word round = 1; round <= 20; ++round) {
    const Word by = rotations[(round - 1) % 8];
    high += low;
    low = (low << by | low >> (32 - by)) ^ high;
    if (round % 4 != 0) continue;
    high += keys[round / 4 % 3];
    low += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return from_bits(std::uint64_t{high} << 32U | low);
}

}  // namespace tracery::detail::exported
