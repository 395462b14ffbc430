#include "csv/summaries.h"

#include <algorithm>
#include <optional>

#include "csv/summary_evidence.h"

namespace tracery::detail::inline data::csv {
namespace {

constexpr std::size_t most_at_top = 8;
constexpr std::size_t most_at_bottom = 12;

enum class Verdict { observation, doubtful, summary };

// Of a row against so many others. The thresholds are in bits: at 20, one honest row in a million
// would agree as well.
Verdict judge(const Marks& marks, const Agreement& found, std::size_t others) {
  const auto summary_if = [&](bool is_sure) {
    return is_sure && others >= 3 ? Verdict::summary : Verdict::doubtful;
  };
  const bool is_clean = found.misses == 0;
  if (found.matches == 0 || (marks.is_numbered && !marks.is_named())) return Verdict::observation;
  if (marks.name == SummaryWord::total && found.central > 0) return summary_if(true);
  if (marks.is_named() && (marks.has_word || marks.has_gap)) return summary_if(true);
  const double bits = found.bits - 4 * found.misses;
  if (marks.is_named() || marks.has_word) {
    if (bits >= (marks.has_word ? 2 : 4) || (is_clean && found.central >= 2)) {
      return summary_if(is_clean && bits >= 8);
    }
  } else if (marks.has_gap || marks.is_lone) {
    if (bits >= (found.sums > 0 ? 6 : 8) + (found.central == 0 ? 4 : 0)) {
      return summary_if(marks.has_gap && (found.sums >= 2 || bits >= 16));
    }
  } else if (others >= 3) {
    const int needed = marks.is_member ? 24 : found.sums > 0 && is_clean ? 14 : 20;
    if (bits >= needed || (is_clean && found.sums >= 2 && !marks.is_member)) {
      return Verdict::doubtful;
    }
  }
  return Verdict::observation;
}

// Judges blocks of rows at the two ends of a table against the rows between them.
class Ends {
 public:
  Ends(const Evidence& evidence, std::size_t rows)
      : evidence_(evidence),
        rows_(rows),
        middle_begin_(std::min(most_at_top, rows)),
        middle_end_(std::max(middle_begin_, rows - std::min(rows, most_at_bottom))),
        middle_(evidence.width()) {
    add_rows(middle_, middle_begin_, middle_end_);
  }

  // The most rows that are summaries, or notes among them, with one at least that shows it.
  Summaries find() const {
    for (std::size_t total = most_at_top + most_at_bottom; total > 0; --total) {
      if (total + 2 > rows_) continue;
      for (std::size_t top = 0; top <= std::min(total, most_at_top); ++top) {
        if (total - top > most_at_bottom) continue;
        if (auto found = outside(top, rows_ - (total - top))) return *found;
      }
    }
    return {};
  }

 private:
  void add_rows(std::vector<Moments>& moments, std::size_t begin, std::size_t end) const {
    for (std::size_t column = 0; column < moments.size(); ++column) {
      for (std::size_t row = begin; row < end; ++row) {
        moments[column].add(evidence_.number(column, row));
      }
    }
  }

  std::optional<Summaries> outside(std::size_t begin, std::size_t end) const {
    std::vector<Moments> moments = middle_;
    add_rows(moments, begin, std::min(middle_begin_, end));
    add_rows(moments, std::max(middle_end_, begin), end);
    Summaries found{.is_certain = true};
    for (const auto& [first, last] : {std::pair{std::size_t{0}, begin}, {end, rows_}}) {
      Verdict best = first == last ? Verdict::summary : Verdict::observation;
      for (std::size_t row = first; row < last; ++row) {
        const Marks marks = evidence_.marks(row);
        const Agreement agreement = evidence_.agreement(row, marks, moments, begin, end);
        const Verdict verdict = judge(marks, agreement, end - begin);
        const bool is_empty = agreement.matches + agreement.misses == 0;
        // Below the totals, a row without numbers is a note.
        const bool is_note = is_empty && first == end && best != Verdict::observation;
        const bool is_statistic = marks.any() && !is_empty && agreement.misses == 0;
        if (verdict == Verdict::observation && !is_note && !is_statistic) return std::nullopt;
        const bool is_plain = marks.is_named() || marks.has_word || is_note;
        if (verdict != Verdict::summary && !is_plain) found.is_certain = false;
        best = std::max(best, verdict);
        found.rows.push_back(row);
      }
      if (best == Verdict::observation) return std::nullopt;
      found.is_certain = found.is_certain && best == Verdict::summary;
    }
    return found;
  }

  const Evidence& evidence_;
  std::size_t rows_;
  std::size_t middle_begin_;
  std::size_t middle_end_;
  std::vector<Moments> middle_;
};

// Whether a row could be the sum of those since the last subtotal. Most fail at the first column.
bool could_be_sum(const Evidence& evidence, std::size_t row, std::span<const Moments> moments) {
  bool has_term = false;
  for (std::size_t column = 0; column < moments.size(); ++column) {
    const double error = std::abs(evidence.number(column, row) - moments[column].sum);
    if (error > 1e-9 * std::abs(moments[column].sum)) return false;
    has_term = has_term || (moments[column].count >= 2 && !std::isnan(error));
  }
  return has_term;
}

// Rows that each sum up those between the one before and themselves. It takes two to show that,
// and unless they are named, they must account for the whole table.
Summaries find_subtotals(const Evidence& evidence, std::size_t rows) {
  Summaries found{.is_certain = true};
  std::vector<Moments> moments(evidence.width());
  std::size_t begin = 0;
  bool are_named = true;
  bool are_marked = true;
  double bits = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const Marks marks = evidence.marks(row);
    const bool stands_out = marks.is_named() || marks.has_word || marks.has_gap;
    Agreement agreement;
    if (row > begin && (stands_out || could_be_sum(evidence, row, moments))) {
      // An empty range leaves out the quantiles, which would take quadratic time here.
      agreement = evidence.agreement(row, marks, moments, row, row);
    }
    const bool has_terms = row - begin >= (marks.is_named() || !found.rows.empty() ? 1 : 2);
    const bool agrees = agreement.misses == 0 || (marks.is_named() && agreement.sums > 0);
    if (agreement.central == 0 || !has_terms || !agrees) {
      for (std::size_t column = 0; column < moments.size(); ++column) {
        moments[column].add(evidence.number(column, row));
      }
      continue;
    }
    found.rows.push_back(row);
    // "Total" among the labels of a group may be a measurement of its own, as of cholesterol.
    found.is_certain = found.is_certain && marks.is_named() &&
                       (!marks.is_member || marks.has_gap || marks.has_word);
    are_named = are_named && marks.is_named();
    are_marked = are_marked && (stands_out || !marks.is_member) && !marks.is_numbered;
    bits += agreement.bits;
    moments.assign(moments.size(), {});
    begin = row + 1;
  }
  if (found.rows.size() < 2) return {};
  const bool covers_table = begin + 2 >= rows;
  const double bits_each = bits / static_cast<double>(found.rows.size());
  if (are_named ? bits < 4 : !covers_table || bits < (are_marked ? 16 : 40) || bits_each < 4)
    return {};
  return found;
}

// A last row that says it holds totals, although they are not those of this table.
Summaries find_stated_totals(const Evidence& evidence, std::size_t rows) {
  for (std::size_t row = rows - 1; row > 0 && row + most_at_bottom >= rows; --row) {
    const Marks marks = evidence.marks(row);
    if ((marks.name == SummaryWord::total && !marks.is_member) ||
        (marks.is_named() && marks.has_word)) {
      return {.rows = {row}};
    }
    for (std::size_t column = 0; column < evidence.width(); ++column) {
      if (!std::isnan(evidence.number(column, row))) return {};
    }
  }
  return {};
}

}  // namespace

Summaries find_summaries(std::span<const DataEntry> entries, std::span<const SharedColumn> columns,
                         std::size_t rows) {
  if (rows < 2) return {};
  const Evidence evidence(entries, columns, rows);
  if (evidence.width() == 0) return {};
  Summaries found = Ends(evidence, rows).find();
  if (found.rows.empty()) found = find_subtotals(evidence, rows);
  if (found.rows.empty() && entries.size() > 1) found = find_stated_totals(evidence, rows);
  return found;
}

}  // namespace tracery::detail::inline data::csv
