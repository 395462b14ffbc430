// The text of one file, as a chain.
#include <algorithm>
#include <cmath>
#include <limits>

#include "core/origin.h"
#include "data/delimited.h"
#include "data/entries.h"
#include "stan_csv/format.h"
#include "stan_csv/reader.h"
#include "support/files.h"
#include "support/unicode.h"
#include "words.h"

namespace tracery::detail::inline io {
namespace {

using csv::Row;

// The first that the header has. Stan's names hold none of them, and ours come after lp__.
char find_separator(std::string_view rest) {
  constexpr std::string_view separators = ",;\t|";
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    const std::size_t start = line.find_first_not_of(",;\t| \"");
    if (start == line.npos || line[start] == '#') continue;
    const std::size_t place = line.find_first_of(separators);
    if (place != line.npos) return line[place];
  }
  return ',';
}

// A spreadsheet may have split it at its commas.
std::string comment_in(const Row& row) {
  std::string line(row[0].substr(1));
  for (std::size_t i = 1; i < row.extent(); ++i) line.append(", ").append(row[i]);
  return line;
}

class Parser {
 public:
  Parser(std::string_view bytes, const std::string& file)
      : source_{.text = bytes, .file = file, .topic = "fit", .max_columns = max_stan_csv_columns} {
    chain_.file = file;
  }

  StanCsvChain parse() && {
    read_whole_file();
    keep_draws();
    chain_.variables = at(header_line_, [&] {
      return variables_in(header_, std::exchange(chain_.comments.sites, {}),
                          chain_.comments.version);
    });
    check_integers();
    if (has_stats()) read_stats();
    for (std::size_t column = 0; column < header_.size(); ++column) {
      if (!header_[column].ends_with("__")) continue;
      const std::string name = header_[column].substr(0, header_[column].size() - 2);
      if (is_free_statistic_name(name)) chain_.statistics.set(name, column);
    }
    return std::move(chain_);
  }

  StanCsvTable table() && {
    read_whole_file();
    return {std::move(header_), std::move(chain_.cells)};
  }

 private:
  void read_whole_file() {
    read_rows();
    if (header_.empty()) fail_at(last_line_, "there is no header, so this is not a Stan CSV file");
    check_is_whole();
  }

  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line, const Parts&... parts) const {
    throw Error(source_.message(line, text(parts...)));
  }

  template <class Read>
  std::invoke_result_t<Read> at(std::int64_t line, const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      fail_at(line, error.what());
    }
  }

  std::size_t column_named(std::string_view name) const {
    return std::ranges::find(header_, name) - header_.begin();
  }
  bool has_column(std::string_view name) const { return column_named(name) < header_.size(); }
  bool has_stats() const { return has_column("stepsize__") || has_column("divergent__"); }

  void read_rows() {
    StanCsvComments& comments = chain_.comments;
    csv::RowReader reader(source_, find_separator(source_.text));
    while (const Row* row = reader.next()) {
      last_line_ = row->line;
      if (row->extent() == 0 || (header_.empty() && (*row)[0].starts_with("sep="))) continue;
      if ((*row)[0].starts_with('#')) {
        at(row->line, [&] { comments.read(comment_in(*row)); });
        if (comments.ends_warmup && !warmup_rows_) warmup_rows_ = std::ssize(lines_);
      } else if (header_.empty()) {
        read_header(*row);
      } else {
        // Its last number may have lost digits. Other files show their end by closing comments.
        is_last_row_open_ = reader.bytes_read() == source_.text.size() &&
                            !source_.text.ends_with('\n') && !source_.text.ends_with('\r');
        read_numbers(*row);
      }
    }
  }

  void read_header(const Row& row) {
    header_line_ = row.line;
    chain_.width = row.extent();
    for (std::size_t i = 0; i < row.extent(); ++i) header_.emplace_back(row[i]);
    // In another letter case, the statistics would be dropped without a word.
    for (const auto& member : draw_stats_members) {
      const std::string_view statistic = member.stan_name;
      if (has_column(statistic)) continue;
      for (std::string& name : header_) {
        if (name.ends_with("__") && folded(name) == folded(statistic)) name = statistic;
      }
    }
    if (has_column("lp__") || has_column("log_p__") ||
        chain_.comments.method == "generate_quantities")
      return;
    fail_at(row.line,
            "the header has no column lp__, so this is not a Stan CSV file of draws; if the line "
            "is a title, start it with #");
  }

  void read_numbers(const Row& row) {
    if (row.extent() != header_.size()) {
      fail_at(row.line, "the row has ", row.extent(), " cells, but the header in line ",
              header_line_, " has ", header_.size(),
              is_last_row_open_ ? "; the file is cut short" : "");
    }
    for (std::size_t i = 0; i < header_.size(); ++i) {
      const std::optional<double> number = header_[i].empty() ? 0 : csv::number_in(row[i]);
      if (!number) {
        fail_at(row.line, "the column '", shortened(header_[i]), "' holds \"", shortened(row[i]),
                "\", which is not a number", is_last_row_open_ ? "; the file is cut short" : "");
      }
      check_decimal_mark(row[i], row.line);
      chain_.cells.push_back(*number);
    }
    lines_.push_back(row.line);
  }

  // With both in a file, 1.234 could be a number or a thousand times as much.
  void check_decimal_mark(std::string_view cell, std::int64_t line) {
    char mark = 0;
    for (const char c : cell) mark = c == '.' || c == ',' ? c : mark;
    if (decimal_mark_ == 0) decimal_mark_ = mark;
    if (mark == 0 || mark == decimal_mark_) return;
    fail_at(line, '"', shortened(cell), "\" has another decimal mark than the numbers before it; ",
            "save the file with one kind, and without thousands separators");
  }

  void check_is_whole() const {
    const StanCsvComments& comments = chain_.comments;
    if (comments.version > 0 ? comments.has_end : !(comments.is_from_stan() && is_last_row_open_))
      return;
    fail_at(last_line_,
            "the file is cut short: its closing comments are missing. The run may be "
            "still going, or was killed");
  }

  // Drops the rows that are not draws.
  void keep_draws() {
    const StanCsvComments& comments = chain_.comments;
    const std::optional<int>& draws = comments.header.draws;
    const int thin = comments.header.thin.value_or(1);
    const auto thinned = [&](std::int64_t count) { return (count + thin - 1) / thin; };
    const std::int64_t rows = std::ssize(lines_);
    std::int64_t skipped =
        warmup_rows_.value_or(comments.saves_warmup && has_stats()
                                  ? thinned(comments.header.warmup.value_or(stan_default_warmup))
                                  : 0);
    if (comments.method == "variational") skipped = 1;      // the mean
    if (comments.method == "optimize") skipped = rows - 1;  // the way to the optimum
    if (rows == 0 || skipped >= rows) fail_at(last_line_, "the file ends before its first draw");
    if (draws && rows - skipped != thinned(*draws)) {
      fail_at(last_line_, "the file has ", rows - skipped, " draws, but its settings promise ",
              thinned(*draws), comments.has_times ? "" : ", so it is cut short",
              ". To read it as it is, delete its comment '", comments.draws_key, "'");
    }
    lines_.erase(lines_.begin(), lines_.begin() + skipped);
    chain_.cells.erase(chain_.cells.begin(), chain_.cells.begin() + skipped * chain_.width);
  }

  void check_whole_numbers(std::size_t column, double least, double beyond) const {
    for (std::size_t row = 0; row < lines_.size(); ++row) {
      const double number = chain_.cells[row * chain_.width + column];
      if (number >= least && number < beyond && number == std::trunc(number)) continue;
      fail_at(lines_[row], "the column '", shortened(header_[column]), "' holds ", number,
              ", but is one of whole numbers from ", least, " to ", beyond - 1);
    }
  }

  void check_integers() const {
    for (const auto& [variable, columns] : chain_.variables) {
      for (const std::size_t column : columns) {
        if (variable.dtype == DType::i64) check_whole_numbers(column, -0x1p63, 0x1p63);
        if (variable.dtype == DType::u32) check_whole_numbers(column, 0, 0x1p32);
        if (variable.dtype == DType::boolean) check_whole_numbers(column, 0, 2);
      }
    }
  }

  // Zeros if there is no such column, as with Stan's static HMC.
  template <class T>
  void read_statistic(std::string_view name, T DrawStats::* field) {
    const std::size_t column = column_named(name);
    if (column == header_.size()) return;
    if constexpr (std::is_integral_v<T>) {
      check_whole_numbers(column, 0, static_cast<double>(std::numeric_limits<T>::max()) + 1);
    }
    std::vector<DrawStats>& stats = chain_.comments.record.stats;
    for (std::size_t row = 0; row < stats.size(); ++row) {
      stats[row].*field = static_cast<T>(chain_.cells[row * chain_.width + column]);
    }
  }

  void read_stats() {
    ChainRecord& record = chain_.comments.record;
    record.stats.resize(lines_.size());
    for (const auto& member : draw_stats_members) {
      std::visit([&](auto field) { read_statistic(member.stan_name, field); }, member.pointer);
    }
    if (chain_.comments.version > 0) return;
    const int depth_limit = chain_.comments.header.max_tree_depth.value_or(stan_default_max_depth);
    record.transitions = std::ssize(record.stats);
    for (const DrawStats& stats : record.stats) {
      record.leapfrog_steps += stats.leapfrog_steps;
      record.divergences += stats.divergent ? 1 : 0;
      record.depth_limited += stats.tree_depth >= depth_limit ? 1 : 0;
    }
  }

  csv::Source source_;
  StanCsvChain chain_;
  std::vector<std::string> header_;
  std::vector<std::int64_t> lines_;  // of the rows
  std::int64_t header_line_ = 0;
  std::int64_t last_line_ = 1;
  std::optional<std::int64_t> warmup_rows_;
  bool is_last_row_open_ = false;
  char decimal_mark_ = 0;
};

Parser parser_of(std::string_view bytes, const std::string& file) {
  consume(bytes, byte_order_mark);
  if (bytes.find('\0') != bytes.npos) {
    throw Error(text("fit: '", file, "' is not text in UTF-8, since it has a zero byte; ",
                     "if it is a table, save it as \"CSV UTF-8\""));
  }
  return {bytes, file};
}

}  // namespace

bool starts_as_stan_csv(std::string_view start) {
  const auto holds = [&](std::string_view words) { return start.find(words) != start.npos; };
  if (holds("# method = ") || holds("enerated by Stan") || holds(stan_csv_signature)) return true;
  // Not a table that stansummary wrote, where lp__ is a row.
  const std::size_t first = start.find("lp__");
  return first != start.npos &&
         start.substr(first, start.find_first_of("\r\n", first) - first).find("accept_stat__") !=
             start.npos;
}

StanCsvChain parse_stan_csv(std::string_view bytes, const std::string& file) {
  return parser_of(bytes, file).parse();
}

StanCsvTable read_stan_csv_table(const std::string& file) {
  const std::string bytes = read_file(file, max_stan_csv_bytes);
  return parser_of(bytes, file).table();
}

}  // namespace tracery::detail::inline io
