#include "io/src/csv/columns.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/src/origin.h"
#include "io/src/array_builder.h"
#include "io/src/csv/cells.h"
#include "io/src/data_entries.h"

namespace tracery::detail::csv {
namespace {

using Kind = Cell::Kind;
using Place = Column::Place;
using Lines = std::span<const std::int64_t>;

std::string cited(const Place& place, Lines lines) {
  return text('"', shortened(place.cell), "\" in line ", lines[place.row]);
}

// Nothing if a cell is not a number with this decimal mark.
std::optional<DataEntry> read_numbers(const Column& column, char decimal_mark, Lines lines) {
  constexpr std::int64_t exact_in_real = std::int64_t{1} << 53;
  std::optional<Place> huge_real, huge_integer, long_integer, gap;
  bool has_reals = false;
  ArrayBuilder builder;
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
    entry.fault = text("holds ", cited(*huge_integer, lines),
                       ", which does not fit a 64-bit integer; add \".0\" to read it as a real");
  } else if (long_integer && gap && !has_reals) {
    entry.fault = text("has a missing value in line ", lines[gap->row],
                       ", which makes it a column of reals, and those would round ",
                       cited(*long_integer, lines), "; add \".0\" to allow that");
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
                "; write a bare number, or NA if it is missing. If the column is one of "
                "categories, begin each with a letter");
  }
  const Place point = column.find([&](const Place& place) { return is_word(place, ','); });
  const Place comma = column.find([&](const Place& place) { return is_word(place, '.'); });
  return text("mixes decimal points and decimal commas: ", cited(point, lines), ", but ",
              cited(comma, lines));
}

struct Category {
  std::string_view label;
  std::size_t arrival = 0;  // its place among the categories in the order of the rows
  std::size_t count = 0;
};

// Counts the different cells too, since a stray "?" may fill most rows of a column of numbers.
bool is_mostly_numbers(const std::vector<Category>& categories) {
  std::size_t numbers = 0, words = 0, number_rows = 0, word_rows = 0;
  for (const auto& [label, arrival, count] : categories) {
    const Kind kind = read_cell(label, '.').kind;
    if (kind == Kind::flag || is_numeral(label) || is_numeral_with_unit(label)) {
      ++numbers;
      number_rows += count;
    } else if (kind == Kind::word) {
      ++words;
      word_rows += count;
    }
  }
  return numbers >= words || number_rows > word_rows;
}

// Empty unless two labels could be one typed in two ways. Short ones like "Aa" and "AA" are codes.
std::string fault_among_labels(const std::vector<Category>& categories, const Column& column,
                               Lines lines) {
  const auto first_use = [&](std::string_view label) {
    return cited(column.find([&](const Place& place) { return place.cell == label; }), lines);
  };
  absl::flat_hash_map<std::string, std::string_view> spellings;
  for (const Category& category : categories) {
    std::string_view stem = category.label;
    if (stem.ends_with('.')) stem.remove_suffix(1);
    if (stem.size() < 3) continue;
    const auto [earlier, is_new] = spellings.try_emplace(folded(stem), category.label);
    if (!is_new) {
      return text("holds ", first_use(earlier->second), " and ", first_use(category.label),
                  ", which could be one category or two; spell them the same, or further apart");
    }
  }
  return "";
}

DataEntry read_categories(const Column& column, Lines lines) {
  constexpr std::size_t no_category = std::numeric_limits<std::size_t>::max();
  std::vector<Category> categories;
  std::vector<std::size_t> arrivals(lines.size(), no_category);
  absl::flat_hash_map<std::string_view, std::size_t> arrival_of;
  column.find([&](const Place& place) {
    if (is_missing_label(place.cell)) return false;
    const auto [found, is_new] = arrival_of.try_emplace(place.cell, categories.size());
    if (is_new) categories.push_back({place.cell, found->second});
    ++categories[found->second].count;
    arrivals[place.row] = found->second;
    return false;
  });
  if (is_mostly_numbers(categories)) return {.fault = fault_among_numbers(column, lines)};

  DataEntry entry{.fault = fault_among_labels(categories, column, lines)};
  if (!entry.fault.empty()) return entry;
  std::ranges::sort(categories, {}, &Category::label);
  std::vector<std::int64_t> codes(categories.size());
  entry.labels.reserve(categories.size());
  for (const Category& category : categories) {
    codes[category.arrival] = std::ssize(entry.labels);
    entry.labels.emplace_back(category.label);
  }
  ArrayBuilder builder;
  builder.open_list();
  for (const std::size_t arrival : arrivals) {
    if (arrival == no_category) {
      builder.add_real(std::numeric_limits<double>::quiet_NaN());
    } else {
      builder.add_integer(codes[arrival]);
    }
  }
  builder.close_list();
  entry.value = std::move(builder).finish();
  return entry;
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

std::vector<DataEntry> read_columns(std::vector<Column> columns, Lines lines, char separator) {
  std::vector<DataEntry> entries;
  entries.reserve(columns.size());
  std::vector<Doubt> doubts;
  bool shows_points = false;
  bool shows_commas = false;
  for (Column& stored : columns) {
    const Column column = std::move(stored);  // so that its text is freed as the arrays grow
    const bool has_points = column.holds('.');
    const bool has_commas = column.holds(',');
    auto with_point = read_numbers(column, '.', lines);
    auto with_comma = has_points || has_commas ? read_numbers(column, ',', lines) : std::nullopt;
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
      entries.push_back(read_categories(column, lines));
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
  return entries;
}

}  // namespace tracery::detail::csv
