#include "io/src/csv/categories.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <tuple>

#include "io/src/codes.h"
#include "io/src/csv/cells.h"
#include "io/src/unicode.h"

namespace tracery::detail::csv {
namespace {

struct Label {
  double number;
  std::string words;
  std::size_t spelling;
};

// Infinity if there is none.
double leading_number(std::string_view label) {
  constexpr double none = std::numeric_limits<double>::infinity();
  double number = none;
  std::from_chars(label.data(), label.data() + label.size(), number);
  return std::isnan(number) ? none : number;
}

// The same for labels that could be one typed in two ways. Short ones like "Aa" and "AA" are codes.
std::string likeness(std::string_view label) {
  const std::string plain = normalized(label, Form::compatible).value();
  std::string_view stem = plain;
  if (stem.ends_with('.')) stem.remove_suffix(1);
  return stem.size() < 3 ? plain : folded(stem);
}

}  // namespace

Categories::Categories(const Column& column, Lines lines) : lines_(lines) {
  rows_.reserve(lines.size());
  absl::flat_hash_map<std::string_view, std::int64_t> known;
  column.find([&](const Column::Place& place) {
    const auto [found, is_new] = known.try_emplace(place.cell, no_code);
    if (is_new && !is_missing_label(place.cell)) {
      found->second = std::ssize(spellings_);
      spellings_.push_back({place});
    }
    if (found->second != no_code) ++spellings_[found->second].count;
    rows_.push_back(found->second);
    return false;
  });
}

// Counts the different cells too, since a stray "?" may fill most rows of a column of numbers.
bool Categories::are_mostly_numbers() const {
  std::size_t numbers = 0, words = 0, number_rows = 0, word_rows = 0;
  for (const auto& [first, count] : spellings_) {
    const auto plain = normalized(first.cell, Form::compatible);
    const std::string_view cell = plain ? *plain : first.cell;
    const Cell::Kind kind = read_cell(cell, '.').kind;
    if (kind == Cell::Kind::flag || is_numeral(cell) || is_numeral_with_unit(cell)) {
      ++numbers;
      number_rows += count;
    } else if (kind == Cell::Kind::word) {
      ++words;
      word_rows += count;
    }
  }
  return numbers >= words || number_rows > word_rows;
}

DataEntry Categories::entry(Order order) const {
  std::vector<Label> labels;
  labels.reserve(spellings_.size());
  absl::flat_hash_map<std::string, std::size_t> alike;
  for (const Spelling& spelling : spellings_) {
    const auto words = normalized(spelling.first.cell, Form::composed);
    if (!words) {
      return {.fault = text("holds text that is not UTF-8 in line ", lines_[spelling.first.row],
                            "; save the table as \"CSV UTF-8\"")};
    }
    const std::size_t earlier = alike.try_emplace(likeness(*words), labels.size()).first->second;
    labels.push_back({order == Order::bytes ? 0 : leading_number(*words), *words, labels.size()});
    if (labels[earlier].words != *words) {
      return {.fault = text(
                  "holds ", cited(spellings_[earlier].first, lines_), " and ",
                  cited(spelling.first, lines_),
                  ", which could be one category or two; spell them the same, or further apart")};
    }
  }

  std::ranges::sort(labels, {}, [](const Label& it) { return std::tie(it.number, it.words); });
  DataEntry entry;
  std::vector<std::int64_t> code_of(labels.size());
  for (Label& label : labels) {
    if (entry.labels.empty() || entry.labels.back() != label.words) {
      entry.labels.push_back(std::move(label.words));
    }
    code_of[label.spelling] = std::ssize(entry.labels) - 1;
  }
  std::vector<std::int64_t> codes = rows_;
  for (std::int64_t& code : codes) code = code == no_code ? no_code : code_of[code];
  entry.value = array_of_codes(std::move(codes), {std::ssize(rows_)});
  return entry;
}

}  // namespace tracery::detail::csv
