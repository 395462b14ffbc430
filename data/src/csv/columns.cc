#include "csv/columns.h"

#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "array_builder.h"
#include "core/origin.h"
#include "csv/categories.h"
#include "csv/cells.h"

namespace tracery::detail::inline data::csv {
namespace {

using Kind = Cell::Kind;
using Place = Column::Place;

constexpr std::string_view or_codes = ". If it is a column of categories, read it with Data::codes";

// Nothing if a cell is not a number with this decimal mark.
std::optional<DataEntry> read_numbers(const Column& column, char decimal_mark, Lines lines) {
  constexpr std::int64_t exact_in_real = std::int64_t{1} << 53;
  std::optional<Place> huge_real, huge_integer, long_integer, gap;
  bool has_reals = false;
  ArrayBuilder builder(lines.size());
  builder.open_list();
  const Place word = column.find([&](const Place& place) {
    const Cell cell = read_cell(place.cell, decimal_mark);
    if (cell.kind == Kind::flag || cell.kind == Kind::integer) {
      builder.add_integer(cell.integer, cell.kind == Kind::flag ? DType::boolean : DType::i64);
      if (cell.integer > exact_in_real || cell.integer < -exact_in_real) long_integer = place;
    } else {
      builder.add_real(cell.real);
      has_reals = has_reals || cell.kind == Kind::real;
      if (cell.kind == Kind::missing && !gap) gap = place;
      if (cell.kind == Kind::huge_integer && !huge_integer) huge_integer = place;
      if (cell.kind == Kind::huge_real && !huge_real) huge_real = place;
    }
    return cell.kind == Kind::word;
  });
  if (word.row < lines.size()) return std::nullopt;
  builder.close_list();

  DataEntry entry;
  if (huge_real) {
    entry.fault = text("holds ", cited(*huge_real, lines), ", which does not fit a 64-bit real");
  } else if (huge_integer && !has_reals) {
    entry.fault =
        text("holds ", cited(*huge_integer, lines),
             ", which does not fit a 64-bit integer; add \".0\" to read it as a real", or_codes);
  } else if (long_integer && gap && !has_reals) {
    entry.fault = text("has a missing value in line ", lines[gap->row],
                       ", which makes it a column of reals, and those would round ",
                       cited(*long_integer, lines), "; add \".0\" to allow that", or_codes);
  } else {
    entry.value = std::move(builder).finish();
  }
  return entry;
}

// Why a column that is mostly numbers could not be read as such.
std::string fault_among_numbers(const Column& column, Lines lines) {
  const auto is_word = [](const Place& place, char decimal_mark) {
    return read_cell(place.cell, decimal_mark).kind == Kind::word;
  };
  const Place word =
      column.find([&](const Place& place) { return is_word(place, '.') && is_word(place, ','); });
  if (word.row < lines.size()) {
    return text("looks like numbers, but holds ", cited(word, lines),
                "; write a bare number, or NA if it is missing", or_codes);
  }
  const Place point = column.find([&](const Place& place) { return is_word(place, ','); });
  const Place comma = column.find([&](const Place& place) { return is_word(place, '.'); });
  return text("mixes decimal points and decimal commas: ", cited(point, lines), ", but ",
              cited(comma, lines));
}

DataEntry read_words(const Column& column, Lines lines) {
  const Categories categories(column, lines);
  if (categories.are_mostly_numbers() && !categories.are_times()) {
    return {.fault = fault_among_numbers(column, lines)};
  }
  return categories.entry(Categories::Order::bytes);
}

// A column that reads with either decimal mark, as 1,234 and 1.234 do.
struct Doubt {
  std::size_t index;
  DataEntry with_comma;
  bool has_points;
  bool has_commas;
  std::string example;
};

// The first cell whose value depends on the decimal mark.
Place find_doubtful(const Column& column) {
  return column.find([](const Place& place) {
    const double with_point = read_cell(place.cell, '.').real;
    return !std::isnan(with_point) && with_point != read_cell(place.cell, ',').real;
  });
}

}  // namespace

std::vector<DataEntry> read_columns(
    std::span<const SharedColumn> columns,
    const std::shared_ptr<const std::vector<std::int64_t>>& row_lines, char separator) {
  const Lines lines = *row_lines;
  std::vector<DataEntry> entries;
  entries.reserve(columns.size());
  std::vector<Doubt> doubts;
  bool shows_points = false;
  bool shows_commas = false;
  for (const SharedColumn& shared : columns) {
    const Column& column = *shared;
    const bool has_points = column.holds('.');
    const bool has_commas = column.holds(',');
    auto with_point = read_numbers(column, '.', lines);
    auto with_comma = has_points || has_commas ? read_numbers(column, ',', lines) : std::nullopt;
    if (with_point && (has_points || has_commas)) with_point->decimal_mark = '.';
    if (with_comma) with_comma->decimal_mark = ',';
    if (with_point && with_comma) {
      if (const Place place = find_doubtful(column); place.row < lines.size()) {
        doubts.push_back(
            {entries.size(), std::move(*with_comma), has_points, has_commas, cited(place, lines)});
      }
      entries.push_back(std::move(*with_point));
    } else if (with_point) {
      shows_points = shows_points || has_points;
      entries.push_back(std::move(*with_point));
    } else if (with_comma) {
      shows_commas = shows_commas || has_commas;
      entries.push_back(std::move(*with_comma));
    } else {
      entries.push_back(read_words(column, lines));
    }
  }

  // A mark is taken for the decimal one only if that is the file's habit, and never for a
  // thousands mark on the strength of other columns.
  const bool uses_points = shows_points || !shows_commas || separator == ',';
  const bool uses_commas = !shows_points && (shows_commas || separator == ';');
  for (Doubt& doubt : doubts) {
    if (!doubt.has_commas && uses_points) continue;
    if (!doubt.has_points && uses_commas) {
      entries[doubt.index] = std::move(doubt.with_comma);
    } else {
      entries[doubt.index] = {
          .fault = text("holds ", doubt.example,
                        ", whose mark could be a decimal or a thousands separator; save the table "
                        "with decimal points and without thousands separators")};
    }
  }

  for (std::size_t i = 0; i < entries.size(); ++i) {
    DataEntry& entry = entries[i];
    entry.lines = row_lines;
    const bool has_value = entry.value.has_value();
    if (!entry.labels.empty() || (has_value && entry.value.dtype() == DType::boolean)) continue;
    const char mark = entry.decimal_mark == ',' ? ',' : '.';
    const SharedColumn& column = columns[i];
    entry.as_categories = [column, row_lines, has_value, mark] {
      const Categories categories(*column, *row_lines);
      return has_value ? categories.entry_of_numbers(mark)
                       : categories.entry(Categories::Order::leading_number);
    };
  }
  return entries;
}

}  // namespace tracery::detail::inline data::csv
