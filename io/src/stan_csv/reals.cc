// The digits are from fmt's Dragonbox, without the general layout that doubles the time of
// fmt::format and of std::to_chars.
#include "stan_csv/reals.h"

#define FMT_USE_FULL_CACHE_DRAGONBOX 1
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tracery::detail::inline io {
namespace {

constexpr int most_digits = 17;
constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, most_digits> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

// Halves the digits three times, in all parts of one word at once. The products divide by 100
// and 10.
void write_eight_digits(char* out, std::uint64_t number) {
  static_assert(std::endian::native == std::endian::little);
  std::uint64_t parts = number / 10000 | (number % 10000) << 32U;
  std::uint64_t high = (parts * 10486) >> 20U & 0x7f0000007fU;
  parts = high | (parts - 100 * high) << 16U;
  high = (parts * 103) >> 10U & 0x000f000f000f000fU;
  parts = (high | (parts - 10 * high) << 8U) + 0x3030303030303030U;
  std::memcpy(out, &parts, sizeof parts);
}

char* write_word(char* out, std::string_view word) { return std::ranges::copy(word, out).out; }

}  // namespace

char* write_real(char* out, double number) {
  if (std::isnan(number)) return write_word(out, "NaN");
  *out = '-';
  out += std::signbit(number) ? 1 : 0;
  if (std::isinf(number)) return write_word(out, "Infinity");
  const auto [digits, last_place] = fmt::detail::dragonbox::to_decimal(std::abs(number));
  const int count = fmt::detail::count_digits(digits);
  const std::uint64_t padded = digits * powers_of_ten[most_digits - count];
  out[0] = static_cast<char>('0' + padded / powers_of_ten[16]);
  out[1] = '.';
  write_eight_digits(out + 2, padded / powers_of_ten[8] % powers_of_ten[8]);
  write_eight_digits(out + 10, padded % powers_of_ten[8]);
  out += count > 1 ? count + 1 : 1;

  const int exponent = last_place + count - 1;
  *out++ = 'E';
  *out = '-';
  out += exponent < 0 ? 1 : 0;
  if (std::abs(exponent) >= 10) return std::to_chars(out, out + 3, std::abs(exponent)).ptr;
  *out = static_cast<char>('0' + std::abs(exponent));
  return out + 1;
}

}  // namespace tracery::detail::inline io
