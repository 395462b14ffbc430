#include "csv/categories.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <tuple>

#include "codes.h"
#include "csv/calendar.h"
#include "csv/cells.h"
#include "support/unicode.h"

namespace tracery::detail::inline data::csv {
namespace {

constexpr std::string_view one_or_two =
    ", which could be one category or two; spell them the same, or further apart";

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

// Without a fraction of zeros, which a missing value makes pandas write after every integer.
std::string label_of_number(std::string_view cell, char decimal_mark) {
  std::string label(cell);
  if (decimal_mark == ',' && label.find('.') == label.npos) std::ranges::replace(label, ',', '.');
  const std::size_t point = label.find_last_not_of('0');
  const bool is_plain = decimal_mark == '.' || cell.find('.') == cell.npos;
  if (is_plain && point != label.npos && point > 0 && label[point] == '.') label.resize(point);
  return label;
}

// Orders integers exactly, also where they are one real.
std::pair<double, std::int64_t> value_of(const Cell& cell) { return {cell.real, cell.integer}; }

// The same for labels that another table may have spelled otherwise, as 007 and 7.
std::string likeness_between_tables(const std::string& label) {
  const Cell cell = read_cell(label, '.');
  if (cell.kind == Cell::Kind::integer) return std::to_string(cell.integer);
  if (cell.kind != Cell::Kind::real)
    return normalized(label, Form::composed) ? likeness(label) : label;
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), cell.real, std::chars_format::fixed).ptr};
}

}  // namespace

struct Categories::Label {
  std::pair<double, std::int64_t> number;
  std::string words;
  std::size_t spelling;

  auto key() const { return std::tie(number, words); }
};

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

bool Categories::are_times() const {
  constexpr std::size_t most_tried = 100;
  Labels labels;
  for (std::size_t i = 0; i < std::min(spellings_.size(), most_tried); ++i) {
    labels.emplace_back(spellings_[i].first.cell);
    if (is_numeral(labels.back())) return false;
  }
  const std::optional<Chronology> found = chronology_of(labels);
  return found && !found->are_counts;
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
    labels.push_back(
        {{order == Order::bytes ? 0 : leading_number(*words), 0}, *words, labels.size()});
    if (labels[earlier].words != *words) {
      return {.fault = text("holds ", cited(labels[earlier]), " and ", cited(labels.back()),
                            one_or_two)};
    }
  }

  std::ranges::sort(labels, {}, &Label::key);
  return in_calendar_order(std::move(labels));
}

DataEntry Categories::in_calendar_order(std::vector<Label> labels) const {
  Labels words;
  std::vector<std::size_t> firsts;  // the first label with those words
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!words.empty() && words.back() == labels[i].words) continue;
    words.push_back(labels[i].words);
    firsts.push_back(i);
  }
  const bool has_numerals = std::ranges::any_of(words, is_numeral);
  const std::optional<Chronology> found = has_numerals ? std::nullopt : chronology_of(words);
  if (!found) return coded(std::move(labels));
  if (found->fault != Chronology::Fault::none) {
    return {.fault = text("holds ", cited(labels[firsts[found->culprit]]),
                          found->fault == Chronology::Fault::stray
                              ? ", which is not a date in the style of "
                              : ", which could be a date before or after ",
                          cited(labels[firsts[found->other_culprit]]),
                          "; write dates as 2024-12-31, and NA where one is missing")};
  }
  // The first spelling of a date stands for them all.
  std::vector<const std::string*> spellings(words.size());
  for (std::size_t i = 0, word = 0; i < labels.size(); ++i) {
    if (word + 1 < firsts.size() && firsts[word + 1] == i) ++word;
    const std::size_t place = found->places[word];
    if (spellings[place] == nullptr) spellings[place] = &words[word];
    labels[i].number = {0, place};
    labels[i].words = *spellings[place];
  }
  if (!std::ranges::is_sorted(labels, {}, &Label::key)) std::ranges::sort(labels, {}, &Label::key);
  return coded(std::move(labels));
}

DataEntry Categories::entry_of_numbers(char decimal_mark) const {
  std::vector<Label> labels;
  for (std::size_t i = 0; i < spellings_.size(); ++i) {
    const std::string_view cell = spellings_[i].first.cell;
    if (read_cell(cell, decimal_mark).kind == Cell::Kind::missing) continue;
    std::string words = label_of_number(cell, decimal_mark);
    const Cell plain = read_cell(words, '.');
    const bool is_plain = decimal_mark == '.' || cell.find('.') == cell.npos;
    labels.push_back({value_of(is_plain ? plain : read_cell(cell, ',')), std::move(words), i});
  }
  std::ranges::sort(labels, {}, &Label::key);
  if (const auto twin = std::ranges::adjacent_find(labels, {}, &Label::words);
      twin != labels.end()) {
    return {.fault = text("holds ", cited(twin[0]), " and ", cited(twin[1]), one_or_two)};
  }
  return coded(std::move(labels));
}

std::string Categories::cited(const Label& label) const {
  return csv::cited(spellings_[label.spelling].first, lines_);
}

// The labels are in order. A spelling without one is missing.
DataEntry Categories::coded(std::vector<Label> labels) const {
  DataEntry entry;
  std::vector<std::int64_t> code_of(spellings_.size(), no_code);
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

MergedLabels merge_labels(const TableColumn& column, const Labels& known) {
  const absl::flat_hash_set<std::string_view> old(known.begin(), known.end());
  const absl::flat_hash_set<std::string_view> own(column.labels.begin(), column.labels.end());
  absl::flat_hash_map<std::string, const std::string*> absent;  // by likeness
  for (const std::string& label : known) {
    if (!own.contains(label)) absent.emplace(likeness_between_tables(label), &label);
  }
  const auto refuse = [&](const std::string& label, const auto&... cause) {
    const std::size_t code = std::ranges::find(column.labels, label) - column.labels.begin();
    throw Error(text("data: ", column.described(), " holds ",
                     code < column.labels.size() ? column.cited(code) : label, cause...));
  };
  const auto refuse_twin = [&](const std::string& label, const std::string& twin) {
    refuse(label, ", and the fit has \"", shortened(twin), "\"", one_or_two);
  };
  Labels all = known;
  for (const std::string& label : column.labels) {
    if (old.contains(label)) continue;
    const auto twin = absent.find(likeness_between_tables(label));
    if (twin != absent.end()) refuse_twin(label, *twin->second);
    all.push_back(label);
  }
  const bool are_numbers = std::ranges::all_of(all, is_numeral);
  if (std::ranges::none_of(known, is_numeral) && std::ranges::all_of(column.labels, is_numeral)) {
    refuse(column.labels[0], ", but the fit's labels are words such as \"", shortened(known[0]),
           "\"");
  }

  Labels sorted = all;
  std::ranges::sort(sorted);
  if (are_numbers) {
    std::ranges::sort(sorted, {}, [](const std::string& label) {
      return std::pair(value_of(read_cell(label, '.')), std::string_view(label));
    });
  }
  const std::optional<Chronology> times = are_numbers ? std::nullopt : chronology_of(sorted);
  const bool are_times = times && times->fault == Chronology::Fault::none;
  if (are_times) {
    Labels by_place(sorted.size());
    for (std::size_t i = 0; i < sorted.size(); ++i) {
      std::string& label = by_place[times->places[i]];
      if (!label.empty())
        old.contains(label) ? refuse_twin(sorted[i], label) : refuse_twin(label, sorted[i]);
      label = sorted[i];
    }
    sorted = std::move(by_place);
  }
  // Where the known labels have an order of their own, the others can only go after them.
  Labels kept = sorted;
  std::erase_if(kept, [&](const std::string& label) { return !old.contains(label); });
  if (kept != known) return {std::move(all), false};
  return {std::move(sorted), are_numbers || are_times};
}

}  // namespace tracery::detail::inline data::csv
