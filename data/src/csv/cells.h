// What the text of one cell means.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include "support/unicode.h"

namespace tracery::detail::inline data::csv {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct Cell {
  enum class Kind { word, missing, flag, integer, huge_integer, real, huge_real };

  Kind kind = Kind::word;
  double real = 0;
  std::int64_t integer = 0;  // of a flag or an integer
};

// The decimal mark is '.' or ','. The other of the two may group thousands.
Cell read_cell(std::string_view cell, char decimal_mark);

// A number in digits, with either decimal mark.
bool is_numeral(std::string_view cell);

// Like "$5", "12%", "(3.5)" or "70 kg".
bool is_numeral_with_unit(std::string_view cell);

// Stricter than among numbers, since "Na" and "Nan" are names.
bool is_missing_label(std::string_view cell);

}  // namespace tracery::detail::inline data::csv
