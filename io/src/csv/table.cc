#include "io/src/csv/table.h"

#include <absl/strings/ascii.h>

#include <map>

#include "core/src/origin.h"
#include "io/src/csv/cells.h"
#include "io/src/csv/columns.h"
#include "io/src/csv/layout.h"
#include "io/src/csv/rows.h"

namespace tracery::detail::csv {
namespace {

void check_fits(const Row& row, const Layout& layout, const Source& source) {
  if (!layout.fits(row)) {
    const bool is_short = row.size() < layout.named_extent;
    throw Error(source.message(
        row.line, text("the row has ", row.size(), row.size() == 1 ? " cell" : " cells",
                       ", but the header in line ", layout.header_line, " has ",
                       is_short ? layout.named_extent : layout.names.size(), " columns; ",
                       is_short ? "write NA for a missing value, and remove notes"
                                : "name every column, and quote a cell that holds the separator")));
  }
  if (layout.names.size() == 1 && row.blank_line > 0) {
    throw Error(source.message(row.blank_line,
                               "in a table of one column, a blank line could be a missing value; "
                               "write NA there, or remove it"));
  }
}

bool announces_totals(const Row& row) {
  constexpr std::size_t longest = 12;
  if (row.size() < 2 || row[0].empty() || row[0].size() > longest) return false;
  if (!absl::ascii_isalpha(row[0][0])) return false;
  std::string word = folded(row[0]);
  if (word.ends_with(':')) word.pop_back();
  return word == "total" || word == "totals" || word == "grand_total" || word == "sum";
}

// The columns at the given positions in each row.
std::vector<DataEntry> read_body(const Source& source, const Layout& layout,
                                 const std::vector<std::size_t>& positions, std::int64_t max_rows) {
  std::vector<Column> columns(positions.size());
  std::vector<std::int64_t> lines;
  std::int64_t first_totals_line = 0;
  RowReader reader(source, layout.separator);
  while (const Row* row = reader.next()) {
    if (row->line <= layout.header_line) continue;
    if (row->extent() == 0 && layout.names.size() > 1) continue;
    check_fits(*row, layout, source);
    if (std::ssize(lines) == max_rows) {
      throw Error(
          source.message(row->line, text("the table is over the limit of ", max_rows, " rows")));
    }
    for (std::size_t i = 0; i < positions.size(); ++i) columns[i].add((*row)[positions[i]]);
    lines.push_back(row->line);
    if (first_totals_line == 0 && announces_totals(*row)) first_totals_line = row->line;
  }
  if (lines.size() > 1 && first_totals_line == lines.back()) {
    throw Error(source.message(first_totals_line,
                               "the last row looks like totals; remove it or, if it is an "
                               "observation, change its first cell"));
  }
  return read_columns(std::move(columns), std::move(lines), layout.separator);
}

}  // namespace

Table parse_table(std::string_view bytes, const std::string& file, std::int64_t max_rows) {
  consume(bytes, byte_order_mark);
  Source source{bytes, file};
  const Layout layout = find_layout(source);

  std::vector<std::size_t> positions;
  std::map<std::string_view, std::size_t> repeats;  // a name's last position
  for (std::size_t i = 0; i < layout.named_extent; ++i) {
    const std::string& name = layout.names[i];
    if (!name.empty() && repeats.insert_or_assign(name, i).second) positions.push_back(i);
  }

  Table table;
  std::vector<DataEntry> entries = read_body(source, layout, positions, max_rows);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::string& name = layout.names[positions[i]];
    if (const std::size_t last = repeats[name]; last != positions[i]) {
      entries[i] = {.fault = text("names both column ", positions[i] + 1, " and column ", last + 1,
                                  " in line ", layout.header_line, "; rename one")};
    }
    entries[i].file = file;
    table.columns.emplace_back(name, std::move(entries[i]));
  }
  if (layout.has_title) {
    table.note = text("line ", layout.header_line, " of '", file,
                      "' was taken for the header, and what is above it for a title");
  }
  return table;
}

}  // namespace tracery::detail::csv
