// Numbers as the text of a table.
#pragma once

#include <cstddef>
#include <span>

namespace tracery::detail {

struct TableNumber {
  double value;
  bool is_integer;  // then never written as 1e+05, which readers of integers refuse
};

inline constexpr std::size_t longest_number = 24;  // -2.2250738585072014e-308

// The bytes that `write_numbers` needs: it may overwrite some past the end of its text.
constexpr std::size_t room_for_numbers(std::size_t count) {
  return count * (longest_number + 1) + 16;
}

// Writes each number and a comma, and returns the end. A real gets the shortest text that reads
// back as the same double: that of std::to_chars, or "NaN".
char* write_numbers(char* out, std::span<const TableNumber> numbers);

}  // namespace tracery::detail
