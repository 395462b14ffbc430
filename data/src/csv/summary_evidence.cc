#include "csv/summary_evidence.h"

#include <algorithm>
#include <array>

#include "csv/cells.h"

namespace tracery::detail::inline data::csv {
namespace {

constexpr std::size_t most_columns = 64;  // of each kind; more would add no certainty
constexpr std::size_t most_labels_read = 10'000;
constexpr std::size_t rows_at_an_end = 12;

// The place of a number's last digit that is not zero: 0.01 for 2.35, and 100 for 1200.
double last_place(double number) {
  if (number == 0) return 1;
  constexpr int most_digits = 12;
  double place = std::pow(10.0, std::floor(std::log10(std::abs(number))));
  for (int digits = 1; digits < most_digits; ++digits, place /= 10) {
    if (std::abs(std::remainder(number, place)) <= 1e-14 * std::abs(number)) break;
  }
  return place;
}

double bits_of(double range, double window) { return std::log2(std::max(1.0, range / window)); }

}  // namespace

void Moments::add(double number) {
  if (!std::isfinite(number)) return;
  if (count == 0) origin = number;
  ++count;
  sum += number;
  squares += (number - origin) * (number - origin);
  least = std::min(least, number);
  most = std::max(most, number);
}

double Moments::variance() const {
  return std::max(0.0, squares / count - (mean() - origin) * (mean() - origin));
}

Evidence::Evidence(std::span<const DataEntry> entries, std::span<const SharedColumn> columns,
                   std::size_t rows)
    : rows_(rows) {
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const DataEntry& entry = entries[i];
    if (!entry.labels.empty()) {
      if (texts_.size() < most_columns) add_text(entry);
    } else if (numbers_.size() < most_columns) {
      entry.value.has_value() ? add_numbers(entry.value, {}) : add_cells(*columns[i]);
    }
    if (i > 0 || numbers_.empty()) continue;
    std::size_t whole = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      whole += number(0, row) == std::trunc(number(0, row)) ? 1 : 0;
    }
    starts_with_ids_ = whole < rows && 2 * whole > rows;
  }
  for (std::size_t column = 0; column < width() && !is_numbered_; ++column) {
    std::size_t row = 1;
    while (row < rows && number(column, row) == number(column, row - 1) + 1) ++row;
    is_numbered_ = row == rows;
  }
}

void Evidence::add_numbers(const Array& values, std::map<std::size_t, SummaryWord> words) {
  Numbers numbers{.values = values, .words = std::move(words)};
  if (values.dtype() == DType::f64) {
    numbers.reals = values.reals();
  } else {
    numbers.integers = values.integers();
  }
  numbers_.push_back(std::move(numbers));
}

// Of a column that could not be read. It counts only if numbers are in the majority.
void Evidence::add_cells(const Column& column) {
  std::vector<double> values;
  std::map<std::size_t, SummaryWord> words;
  const Column::Place stop = column.find([&](const Column::Place& place) {
    Cell cell = read_cell(place.cell, '.');
    if (cell.kind == Cell::Kind::word) cell = read_cell(place.cell, ',');
    const bool is_word = cell.kind == Cell::Kind::word;
    values.push_back(is_word ? NAN : cell.real);
    if (is_word) words[place.row] = summary_word_in(place.cell);
    return words.size() > std::min(most_labels_read, rows_at_an_end + place.row / 2);
  });
  if (stop.row < rows_ || words.size() == rows_) return;
  add_numbers({std::move(values), {rows_}}, std::move(words));
}

void Evidence::add_text(const DataEntry& entry) {
  Text text{.codes = entry.value.to_vector()};
  text.counts.resize(entry.labels.size());
  text.names.resize(entry.labels.size());
  std::size_t gaps = 0;
  for (std::size_t row = 0; row < rows_; ++row) {
    if (std::isnan(text.codes[row])) {
      ++gaps;
      continue;
    }
    const auto code = static_cast<std::size_t>(text.codes[row]);
    const bool is_at_an_end = row < rows_at_an_end || row + rows_at_an_end >= rows_;
    if (is_at_an_end || (text.counts[code] == 0 && entry.labels.size() <= most_labels_read)) {
      text.names[code] = summary_word_in(entry.labels[code]);
    }
    ++text.counts[code];
  }
  text.has_rare_gaps = 2 * gaps < rows_;
  const auto lone = static_cast<std::size_t>(std::ranges::count(text.counts, 1));
  text.has_groups = lone < text.counts.size() && lone <= rows_at_an_end && 3 * lone < rows_;
  texts_.push_back(std::move(text));
}

Marks Evidence::marks(std::size_t row) const {
  Marks marks{.has_gap = starts_with_ids_ && std::isnan(number(0, row)),
              .is_member = !texts_.empty(),
              .is_numbered = is_numbered_};
  for (const Numbers& numbers : numbers_) {
    if (const auto word = numbers.words.find(row); word != numbers.words.end()) {
      marks.has_word = true;
      marks.name = std::max(marks.name, word->second);
    }
  }
  for (const Text& text : texts_) {
    if (std::isnan(text.codes[row])) {
      marks.has_gap = marks.has_gap || text.has_rare_gaps;
      continue;
    }
    const auto code = static_cast<std::size_t>(text.codes[row]);
    const bool is_only = text.counts[code] == 1;
    if (is_only || text.names[code] == SummaryWord::total) {
      marks.name = std::max(marks.name, text.names[code]);
    }
    marks.is_lone = marks.is_lone || (is_only && text.has_groups);
    marks.is_member = marks.is_member && !is_only;
  }
  return marks;
}

Agreement Evidence::agreement(std::size_t row, const Marks& marks, std::span<const Moments> moments,
                              std::size_t begin, std::size_t end) const {
  Agreement found;
  double last_ratio = 0;
  for (std::size_t column = 0; column < width(); ++column) {
    const double value = number(column, row);
    const Moments& others = moments[column];
    if (!std::isfinite(value) || others.count == 0) continue;
    const double place = last_place(value);
    const double rounding = 0.5001 * std::min(place, 1.0) + 1e-12 * std::abs(value);
    const auto equals = [&](double statistic) { return std::abs(value - statistic) <= rounding; };
    const double sd = std::sqrt(others.variance());
    const double spread = std::min(others.most - others.least, 2.5 * sd);
    const double largest = std::max(std::abs(others.least), std::abs(others.most));

    // The terms may have been rounded after they were added up.
    const double term_place = std::min({1.0, last_place(others.least), last_place(others.most)});
    const bool may_drift = marks.any() || term_place < 1;
    const double drift = may_drift ? 0.75 * term_place * std::sqrt(others.count) : 0;
    const double error = std::abs(value - others.sum);
    const double unbiased = others.count / std::max(others.count - 1, 1.0);
    const bool is_named = marks.is_named() || marks.has_word;
    if (error <= rounding + drift || (marks.is_named() && error <= 0.005 * std::abs(value))) {
      ++found.central;
      const double window = std::max(place, 2 * error);
      found.bits += bits_of(std::abs(value - others.mean()), window);
      const double ratio = std::abs(value) / largest;
      if (ratio > 1 && largest > 0) {
        found.bits += 4 * std::log2(ratio);
        found.sums += std::abs(ratio - last_ratio) > 1e-9 * ratio ? 1 : 0;
        last_ratio = ratio;
      }
    } else if (equals(others.mean())) {
      ++found.central;
      found.bits += bits_of(spread, place);
    } else if (marks.any() &&
               (equals(sd) || equals(sd * std::sqrt(unbiased)) || equals(sd * sd * unbiased) ||
                equals(sd * std::sqrt(unbiased / others.count)) || value == others.count)) {
      const bool is_outside = value < others.least || value > others.most;
      found.bits += bits_of(spread, place) + (is_outside ? 2 : 0);
    } else if (marks.any() && (value == others.least || value == others.most)) {
      found.bits += std::min(bits_of(spread, place), std::log2(others.count));
    } else if (is_named && std::ranges::any_of(std::array{0.5, 0.25, 0.75}, [&](double share) {
                 return equals(quantile(column, begin, end, share));
               })) {
      found.bits += bits_of(spread, place);
    } else {
      ++found.misses;
      continue;
    }
    ++found.matches;
  }
  return found;
}

// Interpolated, as spreadsheets, R and pandas do. Not for a long table, where it would cost more
// than the reading.
double Evidence::quantile(std::size_t column, std::size_t begin, std::size_t end,
                          double share) const {
  if (begin == end || end - begin > most_labels_read) return NAN;
  std::vector<double> values;
  for (std::size_t row = begin; row < end; ++row) {
    if (std::isfinite(number(column, row))) values.push_back(number(column, row));
  }
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(position);
  std::ranges::nth_element(values, below);
  const double above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(*below, above, position - std::floor(position));
}

}  // namespace tracery::detail::inline data::csv
