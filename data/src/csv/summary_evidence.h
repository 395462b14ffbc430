// What one row's cells say about whether it sums up a set of other rows.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include "csv/column.h"
#include "csv/summary_words.h"

namespace tracery::detail::inline data::csv {

// Of the finite numbers of one column in a set of rows.
struct Moments {
  void add(double number);
  double mean() const { return sum / count; }
  double variance() const;

  double count = 0;
  double sum = 0;
  double origin = 0;  // the first number, from which the squares are taken to keep their digits
  double squares = 0;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
};

// What stands out in a row, apart from its numbers.
struct Marks {
  SummaryWord name = SummaryWord::none;
  bool has_word = false;     // in a column of numbers
  bool has_gap = false;      // where the other rows have a label or an id
  bool is_lone = false;      // the only row of its label, where the other labels have several
  bool is_member = false;    // it shares all its labels with other rows
  bool is_numbered = false;  // a column counts the rows, and this one too

  bool is_named() const { return name != SummaryWord::none; }
  bool any() const { return is_named() || has_word || has_gap || is_lone; }
};

// How a row's numbers agree with the statistics of other rows.
struct Agreement {
  int matches = 0;  // columns in which it equals some statistic
  int central = 0;  // of those, the ones in which that is the sum or the mean
  int sums = 0;     // the sums that exceed every term; those of proportional columns count once
  int misses = 0;
  double bits = 0;  // minus the logarithm of the chance that an observation would agree as well
};

// A table's columns as numbers and labels, also where a stray word has made one unreadable.
class Evidence {
 public:
  Evidence(std::span<const DataEntry> entries, std::span<const SharedColumn> columns,
           std::size_t rows);

  std::size_t width() const { return numbers_.size(); }
  // NaN where the cell holds none.
  double number(std::size_t column, std::size_t row) const {
    const Numbers& it = numbers_[column];
    return it.reals.empty() ? static_cast<double>(it.integers[row]) : it.reals[row];
  }

  Marks marks(std::size_t row) const;
  // With the rows from `begin` up to `end`, which have these moments in each column.
  Agreement agreement(std::size_t row, const Marks& marks, std::span<const Moments> moments,
                      std::size_t begin, std::size_t end) const;

 private:
  struct Numbers {
    Array values{};
    std::span<const double> reals{};
    std::span<const std::int64_t> integers{};
    std::map<std::size_t, SummaryWord> words{};  // by row
  };
  struct Text {
    std::vector<double> codes{};
    std::vector<std::size_t> counts{};
    std::vector<SummaryWord> names{};
    bool has_rare_gaps = false;
    bool has_groups = false;
  };

  void add_numbers(const Array& values, std::map<std::size_t, SummaryWord> words);
  void add_cells(const Column& column);
  void add_text(const DataEntry& entry);
  double quantile(std::size_t column, std::size_t begin, std::size_t end, double share) const;

  std::size_t rows_;
  std::vector<Numbers> numbers_;
  std::vector<Text> texts_;
  bool starts_with_ids_ = false;  // the first column is of whole numbers, with few gaps
  bool is_numbered_ = false;
};

}  // namespace tracery::detail::inline data::csv
