#include "csv/cells.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "data/delimited.h"
#include "json_dialect.h"
#include "support/unicode.h"

namespace tracery::detail::inline data::csv {
namespace {

using namespace std::string_view_literals;
using Kind = Cell::Kind;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Cell missing{Kind::missing, std::numeric_limits<double>::quiet_NaN()};

// Whether the sign was a minus, which may be the typographic one.
bool consume_sign(std::string_view& cell) {
  return !consume(cell, "+") && (consume(cell, "-") || consume(cell, "\u2212"));
}

// A number as C++ spells it, or else a word.
Cell read_plain(std::string_view cell) {
  const char* const begin = cell.data();
  const char* const end = begin + cell.size();
  std::int64_t integer = 0;
  if (const auto [stop, error] = std::from_chars(begin, end, integer);
      stop == end && error == std::errc()) {
    return {Kind::integer, static_cast<double>(integer), integer};
  }
  double real = 0;
  const auto [stop, error] = std::from_chars(begin, end, real);
  if (stop != end || error == std::errc::invalid_argument) return {};
  if (error == std::errc::result_out_of_range) {
    const bool is_tiny = cell.find('-', 1) != std::string_view::npos;
    return {is_tiny ? Kind::real : Kind::huge_real};
  }
  if (std::isnan(real)) return missing;
  const bool is_huge_integer =
      std::abs(real) >= 0x1p63 && cell.find_first_not_of("-0123456789") == std::string_view::npos;
  return {is_huge_integer ? Kind::huge_integer : Kind::real, real};
}

// A number with any sign, decimal mark and groups of thousands, or else a word.
Cell read_local(std::string_view cell, char decimal_mark) {
  std::string plain = consume_sign(cell) ? "-" : "";
  const auto take_digits = [&] {
    const auto count = std::ranges::find_if_not(cell, is_digit) - cell.begin();
    plain.append(cell.substr(0, count));
    cell.remove_prefix(count);
    return count;
  };
  const bool starts_with_zero = cell.starts_with('0');
  const auto leading = take_digits();
  if (leading >= 1 && leading <= 3 && !starts_with_zero && !cell.starts_with(decimal_mark)) {
    const std::array gaps{
        decimal_mark == '.' ? ","sv : "."sv, " "sv, no_break_space, "\u202F"sv, "'"sv, "\u2019"sv};
    const auto gap = std::ranges::find_if(gaps, [&](auto mark) { return cell.starts_with(mark); });
    while (gap != gaps.end() && consume(cell, *gap)) {
      if (take_digits() != 3) return {};
    }
  }
  if (consume(cell, {&decimal_mark, 1})) {
    plain += '.';
    take_digits();
  }
  if (!cell.empty() && cell[0] != 'e' && cell[0] != 'E') return {};
  return read_plain(plain.append(cell));
}

Cell read_keyword(std::string_view cell) {
  constexpr std::size_t longest = 16;
  if (cell.size() > longest) return {};
  const auto spells = [&](absl::string_view word) {
    return absl::EqualsIgnoreCase({cell.data(), cell.size()}, word);
  };
  if (spells("true")) return {Kind::flag, 1, 1};
  if (spells("false")) return {Kind::flag, 0, 0};
  if (spells("null") || spells("#n/a") || spells("<na>")) return missing;

  const double sign = consume_sign(cell) ? -1 : 1;
  // Programs built with Microsoft's C library write those with a '#' or brackets.
  if (cell == "\u221E" || cell.starts_with("1.#INF")) return {Kind::real, sign * infinity};
  if (cell.starts_with("1.#IND") || cell.starts_with("1.#QNAN") || cell == "nan(ind)") {
    return missing;
  }
  const auto number = non_finite_number(cell);
  if (!number) return {};
  return std::isnan(*number) ? missing : Cell{Kind::real, sign * *number};
}

}  // namespace

Cell read_cell(std::string_view cell, char decimal_mark) {
  if (cell.empty()) return missing;
  if (decimal_mark == '.') {
    if (const Cell plain = read_plain(cell); plain.kind != Kind::word) return plain;
  }
  if (absl::ascii_isalpha(cell[0])) return read_keyword(cell);
  const Cell local = read_local(cell, decimal_mark);
  return local.kind != Kind::word ? local : read_keyword(cell);
}

std::optional<double> number_in(std::string_view cell) {
  const std::size_t comma = cell.rfind(',');
  const bool has_decimal_comma = comma != cell.npos && cell.find('.', comma) == cell.npos;
  const Cell read = read_cell(cell, has_decimal_comma ? ',' : '.');
  if (cell.empty() || read.kind == Kind::word || read.kind == Kind::huge_real) return std::nullopt;
  return read.real;
}

bool is_numeral(std::string_view cell) {
  return read_local(cell, '.').kind != Kind::word || read_local(cell, ',').kind != Kind::word;
}

bool is_numeral_with_unit(std::string_view cell) {
  constexpr std::array signs{"("sv,      "-"sv,      "$"sv, "\u20AC"sv, "\u00A3"sv,
                             "\u00A5"sv, "\u2212"sv, "%"sv, ")"sv};
  const auto consume_signs = [&](std::string_view& rest) {
    return std::ranges::count_if(signs, [&](auto sign) { return consume(rest, sign); }) > 0;
  };
  const bool has_prefix = consume_signs(cell);
  cell = trimmed(cell);
  const std::string_view digits = cell.substr(0, cell.find_first_not_of("0123456789.,"));
  if (!is_numeral(digits)) return false;

  std::string_view unit = trimmed(cell.substr(digits.size()));
  if (std::ranges::any_of(unit, is_digit)) return false;
  // "3rd", "4B" and "1 Poor" are labels.
  const bool is_apart = digits.size() + unit.size() < cell.size();
  const bool has_fraction = is_digit(digits.back()) && !std::ranges::all_of(digits, is_digit);
  if (has_fraction || (is_apart && unit.size() <= 3)) return true;
  return (consume_signs(unit) || has_prefix) && unit.empty();
}

bool is_missing_label(std::string_view cell) {
  constexpr std::array spellings{""sv,    "NA"sv,   "N/A"sv,  "n/a"sv,  "NaN"sv,
                                 "nan"sv, "NULL"sv, "null"sv, "#N/A"sv, "<NA>"sv};
  return std::ranges::find(spellings, cell) != spellings.end();
}

}  // namespace tracery::detail::inline data::csv
