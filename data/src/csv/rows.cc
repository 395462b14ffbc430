#include "data/delimited.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "core/origin.h"
#include "csv/cells.h"

namespace tracery::detail::inline data::csv {
namespace {

constexpr std::size_t max_cell_bytes = Data::max_cell_bytes;

}  // namespace

std::string Source::message(std::int64_t line, const std::string& cause) const {
  return detail::text(topic, ": '", file, "', line ", line, ": ", cause);
}

RowReader::RowReader(const Source& source, char separator)
    : source_(source),
      separator_(separator),
      next_line_number_(source.first_line),
      next_lf_(source.text.find('\n')),
      next_cr_(source.text.find('\r')) {}

const Row* RowReader::next() {
  row_.blank_line = 0;
  while (place_ < source_.text.size()) {
    read_row();
    if (row_.extent() > 0 || (row_.size() == 1 && row_.starts_quoted)) return &row_;
    if (row_.blank_line == 0) row_.blank_line = row_.line;
  }
  return nullptr;
}

void RowReader::read_row() {
  row_.in_source_ = nullptr;
  row_.parsed_.clear();
  row_.cells_.clear();
  row_.extent_ = 0;
  row_.line = next_line_number_;
  const std::string_view line = next_line();
  row_.starts_quoted = trimmed(line).starts_with('"');
  if (separator_ == ' ') return split_at_spaces(line);
  if (line.find('"') == std::string_view::npos) return split(line);
  split_quoted(line);
}

std::string_view RowReader::next_line() {
  const std::string_view all = source_.text;
  if (next_lf_ < place_) next_lf_ = all.find('\n', place_);
  if (next_cr_ < place_) next_cr_ = all.find('\r', place_);
  const std::size_t end = std::min({next_lf_, next_cr_, all.size()});
  const std::string_view line = all.substr(place_, end - place_);
  std::string_view rest = all.substr(end);
  // The first is what Python's csv module writes to a file opened as text on Windows.
  for (const std::string_view line_end : {"\r\r\n", "\r\n", "\r", "\n"}) {
    if (consume(rest, line_end)) break;
  }
  place_ = all.size() - rest.size();
  ++next_line_number_;
  return line;
}

void RowReader::split(std::string_view line) {
  row_.in_source_ = line.data();
  for (const auto cell : absl::StrSplit(absl::string_view(line.data(), line.size()), separator_)) {
    add_cell({cell.data(), cell.size()});
  }
}

// Any run of spaces is one gap. R's write.table puts a backslash before a quote in a quoted cell.
void RowReader::split_at_spaces(std::string_view line) {
  std::string& cells = row_.parsed_;
  for (line = trimmed(line); !line.empty(); line = trimmed(line)) {
    const std::size_t begin = cells.size();
    if (consume(line, "\"")) {
      while (true) {
        if (line.empty())
          throw CellError(source_.message(row_.line, "a quote is not closed in its line"));
        if (consume(line, "\\\"") || consume(line, "\"\"")) {
          cells += '"';
        } else if (consume(line, "\"")) {
          break;
        } else {
          cells += line[0];
          line.remove_prefix(1);
        }
      }
      if (!line.empty() && line[0] != ' ' && line[0] != '\t') {
        throw CellError(source_.message(row_.line, "a quoted cell is not followed by a space"));
      }
    } else {
      cells += line.substr(0, line.find_first_of(" \t"));
      line.remove_prefix(cells.size() - begin);
    }
    add_cell(std::string_view(cells).substr(begin));
  }
}

// In a cell without quotes around it, as in 5" nail, a quote can only mean itself.
void RowReader::split_quoted(std::string_view line) {
  const std::string_view blanks = separator_ == '\t' ? " " : " \t";
  const auto skip_blanks = [&] {
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
  };
  do {
    const std::size_t begin = row_.parsed_.size();
    skip_blanks();
    if (consume(line, "\"")) {
      read_quoted_cell(line);
      skip_blanks();
      if (!line.empty() && line[0] != separator_) {
        throw CellError(source_.message(
            row_.line, R"(a quoted cell is not closed, or has a " inside that is not written "")"));
      }
    } else {
      row_.parsed_ += line.substr(0, line.find(separator_));
      line.remove_prefix(row_.parsed_.size() - begin);
    }
    add_cell(std::string_view(row_.parsed_).substr(begin));
  } while (consume(line, {&separator_, 1}));
}

// Leaves in `line` what follows the closing quote, which may stand in a later line.
void RowReader::read_quoted_cell(std::string_view& line) {
  std::string& cells = row_.parsed_;
  for (const std::size_t begin = cells.size(); cells.size() - begin <= max_cell_bytes;) {
    const std::size_t quote = line.find('"');
    cells += line.substr(0, quote);
    if (quote != std::string_view::npos) {
      line.remove_prefix(quote + 1);
      if (!consume(line, "\"")) return;
      cells += '"';
    } else if (place_ < source_.text.size()) {
      cells += '\n';
      line = next_line();
    } else if (cells.size() - begin <= max_cell_bytes) {
      throw CellError(source_.message(row_.line, "a quote is opened and never closed"));
    }
  }
  fail_on_long_cell();
}

void RowReader::add_cell(std::string_view cell) {
  if (cell.size() > max_cell_bytes) fail_on_long_cell();
  if (row_.size() == source_.max_columns) {
    throw Error(source_.message(
        row_.line, text("the row is over the limit of ", source_.max_columns, " columns")));
  }
  cell = trimmed(cell);
  row_.cells_.push_back({static_cast<std::size_t>(cell.data() - row_.bytes()), cell.size()});
  if (!cell.empty()) row_.extent_ = row_.size();
}

void RowReader::fail_on_long_cell() const {
  throw CellError(source_.message(row_.line, text("a cell is over the limit of ", max_cell_bytes,
                                                  " bytes, or its quote is never closed")));
}

}  // namespace tracery::detail::inline data::csv
