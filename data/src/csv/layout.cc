// A model asks for columns by name, so taking the wrong row for the header gives a missing key and
// not a wrong number. The rules are strict where that does not hold: for row names, which shift
// the columns, and for a header that is repeated further down.
#include "csv/layout.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "csv/cells.h"
#include "csv/time_label.h"

namespace tracery::detail::inline data::csv {
namespace {

using Rows = std::span<const Row>;

std::vector<Row> first_rows(const Source& source, char separator) {
  constexpr std::size_t fewest_rows = 10;
  constexpr std::size_t most_rows = 200;
  constexpr std::size_t enough_bytes = std::size_t{1} << 20;
  std::vector<Row> rows;
  RowReader reader(source, separator);
  try {
    while (rows.size() < (reader.bytes_read() < enough_bytes ? most_rows : fewest_rows)) {
      const Row* row = reader.next();
      if (row == nullptr) break;
      if (row->extent() > 0) rows.push_back(*row);
    }
  } catch (const CellError&) {
    // With the right separator it comes again when the whole table is read.
    if (separator == no_separator) throw;
  }
  return rows;
}

template <class Test>
std::size_t count_cells(const Row& row, const Test& test) {
  std::size_t count = 0;
  for (std::size_t i = 0; i < row.extent(); ++i) count += !row[i].empty() && test(row[i]) ? 1 : 0;
  return count;
}

std::size_t count_filled(const Row& row) {
  return count_cells(row, [](std::string_view) { return true; });
}

// R and pandas leave the first column unnamed, which makes a header no less complete.
std::size_t fullness(const Row& row) { return count_filled(row) + (row[0].empty() ? 1 : 0); }

bool has_values(const Row& row) {
  return count_cells(row, [](auto cell) { return is_numeral(cell) || is_missing_label(cell); }) > 0;
}

bool is_value(std::string_view cell) {
  return is_numeral(cell) || TimeLabel(cell).kind() == TimeLabel::Kind::date;
}

bool is_comment(const Row& row) {
  return row[0].starts_with("# ") || row[0].starts_with("##") || (row.size() == 1 && row[0] == "#");
}

bool share_a_name(const Row& one, const Row& other) {
  std::set<std::string> names;
  for (std::size_t i = 0; i < one.extent(); ++i) names.insert(folded(one[i]));
  return count_cells(other, [&](auto cell) { return names.contains(folded(cell)); }) > 0;
}

// Whether the rows have one cell more than the header, as R's write.table saves them.
bool has_row_names(const Row& header, Rows rows) {
  std::set<std::string_view> names;
  bool is_past_header = false;
  for (const Row& row : rows) {
    if (row.size() != header.size() + 1 || row[0].empty() || !names.insert(row[0]).second) {
      return false;
    }
    const bool is_row_number = row.starts_quoted
                                   ? read_cell(row[0], '.').kind == Cell::Kind::integer
                                   : row[0] == std::to_string(names.size());
    if (is_numeral(row[0]) && !is_row_number) return false;
    is_past_header = is_past_header || row.extent() > header.extent();
  }
  return is_past_header && (rows.size() > 1 || rows[0].starts_quoted);
}

// Whether a row of different words stands right above numbers.
bool heads_numbers(const Row& row, const Row& next) {
  std::set<std::string_view> names;
  bool has_number = false;
  for (std::size_t i = row[0].empty() ? 1 : 0; i < row.extent(); ++i) {
    if (is_value(row[i]) || is_missing_label(row[i]) || !names.insert(row[i]).second) return false;
    has_number = has_number || (i < next.size() && is_numeral(next[i]));
  }
  return has_number;
}

// Such as "Exported,2024-03-01" or "Site:,North".
bool is_setting(const Row& row) {
  return row[0].ends_with(':') || (count_filled(row) == 2 && row.extent() == 2 && is_value(row[1]));
}

// The header is the first row, unless a later one shows that all above it is a title.
std::size_t find_header(Rows rows) {
  std::size_t header = 0;
  // NumPy writes the header itself as a comment.
  while (header + 1 < rows.size() && is_comment(rows[header]) &&
         (is_comment(rows[header + 1]) || !has_values(rows[header + 1]))) {
    ++header;
  }
  std::size_t fullest = 0;
  std::size_t widest = 0;
  for (std::size_t i = header + 1; i + 1 < rows.size(); ++i) {
    const Row& row = rows[i];
    fullest = std::max(fullest, fullness(rows[i - 1]));
    widest = std::max(widest, rows[i - 1].size());
    const std::size_t full = fullness(row);
    const bool is_next = i == header + 1;
    const bool is_apart = row.blank_line != 0;

    bool heads_table = false;
    if (has_values(row)) {
      heads_table = fullest == 1 && full > 2 && !is_comment(row);
    } else if (full > fullest) {
      const bool is_from_r = fullest > 1 && rows[header].starts_quoted && row.starts_quoted &&
                             has_row_names(rows[header], rows.subspan(header + 1));
      heads_table = !is_from_r && (is_next || is_apart || fullest == 1 || widest < row.size());
    } else if (full == fullest && is_setting(rows[i - 1]) && is_setting(rows[header])) {
      heads_table = heads_numbers(row, rows[i + 1]);
    } else {
      heads_table =
          full == fullest && is_next && is_apart && count_cells(rows[i + 1], is_numeral) > 0;
    }
    if (heads_table && count_filled(row) <= rows[i + 1].size() &&
        (is_next || !share_a_name(rows[header], row))) {
      header = i;
    } else if (full > 1 && is_numeral(row[0])) {
      break;
    }
  }
  return header;
}

// One way to split the table.
struct Candidate {
  Layout layout;
  std::size_t support = 0;  // how many rows bear out the separator
  std::string fault;        // in the header, if this is the right way
};

bool could_be_decimal_commas(Rows rows) {
  return std::ranges::all_of(rows, [](const Row& row) {
    const std::string joined = std::string(row[0]).append(",").append(row[1]);
    return !row.starts_quoted && read_cell(joined, ',').kind == Cell::Kind::real;
  });
}

void name_columns(Layout& layout, const Row& header) {
  layout.header_line = header.line;
  layout.named_extent = layout.names.size() + header.extent();
  for (std::size_t i = 0; i < header.size(); ++i) {
    std::string_view name = header[i];
    if (i == 0) consume(name, "# ");
    layout.names.emplace_back(trimmed(name));
  }
}

std::shared_ptr<const Layout> lower_layout(const Layout& upper, Rows body) {
  constexpr std::size_t most_title_rows = 8;
  for (std::size_t i = 0; i + 1 < std::min(body.size(), most_title_rows); ++i) {
    if (count_filled(body[i]) < 2 || !heads_numbers(body[i], body[i + 1])) continue;
    Layout lower;
    lower.separator = upper.separator;
    name_columns(lower, body[i]);
    return std::make_shared<Layout>(std::move(lower));
  }
  return nullptr;
}

// Spaces also stand inside names and labels, so they separate only where the rows leave no doubt.
bool are_cut_by_spaces(const Row& header, Rows body, std::size_t fitting) {
  const auto has_separator = [](std::string_view cell) {
    return cell.find_first_of(",;|") != cell.npos;
  };
  if (header.starts_quoted) return true;
  if (count_cells(header, has_separator) > 0 || 2 * fitting <= body.size()) return false;
  std::set<std::string_view> firsts;
  std::size_t numbers = 0;
  std::size_t cells = 0;
  bool are_times = true;
  for (const Row& row : body) {
    std::string whole;
    for (std::size_t i = 0; i < row.size(); ++i) whole.append(i > 0 ? " " : "").append(row[i]);
    are_times = are_times && TimeLabel(whole).kind() != TimeLabel::Kind::none;
    firsts.insert(row[0]);
    numbers += count_cells(row, is_numeral);
    cells += row.size();
    if (row.size() == 2 && !is_missing_label(row[1]) && is_numeral_with_unit(whole)) return false;
  }
  return numbers > 0 && !are_times && (firsts.size() > 1 || numbers == cells || header.size() > 2);
}

std::optional<Candidate> split_at(char separator, const Source& source) {
  const std::vector<Row> rows = first_rows(source, separator);
  if (rows.empty()) return std::nullopt;
  const std::size_t index = find_header(rows);
  const Row& header = rows[index];
  const Rows body = Rows(rows).subspan(index + 1);

  Candidate candidate;
  Layout& layout = candidate.layout;
  layout.separator = separator;
  layout.has_title = index > 0;
  if (has_row_names(header, body)) {
    layout.names.emplace_back();
    if (separator == ',' && header.size() == 1 && could_be_decimal_commas(body)) {
      candidate.fault =
          "the rows below could be one column with decimal commas, or row numbers and a column; "
          "write decimal points, or name both columns";
    }
  }
  name_columns(layout, header);
  layout.lower = lower_layout(layout, body);
  if (!header[0].empty() && count_cells(header, is_numeral) == count_filled(header)) {
    candidate.fault = "the table starts with numbers; put a row of column names above them";
  }

  const std::size_t fitting = std::ranges::count_if(
      body, [&](const Row& row) { return row.size() > 1 && layout.fits(row); });
  if (separator == ' ' && !are_cut_by_spaces(header, body, fitting)) return std::nullopt;
  if (layout.names.size() > 1 || (fitting > 0 && fitting == body.size())) {
    candidate.support = fitting + (header.size() > 1 ? 1 : 0);
  }
  return candidate;
}

std::optional<char> take_separator_line(Source& source) {
  std::string_view rest = source.text;
  consume(rest, "\"");
  if (!(consume(rest, "sep=") || consume(rest, "SEP=")) || rest.empty()) return std::nullopt;
  const char separator = rest[0];
  const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
  if (end == 0 || rest.find_first_not_of(std::string{separator, '"', ' '}) < end) {
    return std::nullopt;
  }
  rest.remove_prefix(end);
  consume(rest, "\r");
  consume(rest, "\n");
  source.text = rest;
  ++source.first_line;
  return separator;
}

std::optional<Candidate> best_split(Source& source) {
  if (const auto stated = take_separator_line(source)) return split_at(*stated, source);
  std::optional<Candidate> best;
  // The comma loses a tie, since it also stands in numbers and in prose.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    if (separator == ' ' && best && best->support > 1) break;
    auto candidate = split_at(separator, source);
    if (candidate && candidate->support > (best ? best->support : 0)) best = std::move(candidate);
  }
  if (!best) return split_at(no_separator, source);
  return best;
}

}  // namespace

Layout find_layout(Source& source) {
  std::optional<Candidate> best = best_split(source);
  if (!best) {
    // A bad first cell also leaves no rows, and then this throws.
    RowReader(source, no_separator).next();
    throw Error("data: '" + source.file + "' is empty");
  }
  if (!best->fault.empty()) throw Error(source.message(best->layout.header_line, best->fault));
  return std::move(best->layout);
}

TableHead head_of_table(std::string_view start, const std::string& file) {
  Source source{start, file};
  consume(source.text, byte_order_mark);
  const Layout layout = find_layout(source);
  RowReader reader(source, layout.separator);
  const Row* row = reader.next();
  while (row != nullptr && row->line < layout.header_line) row = reader.next();
  return {start.size() - source.text.size() + reader.bytes_read(), layout.names.size() == 1};
}

}  // namespace tracery::detail::inline data::csv
