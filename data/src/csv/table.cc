#include "csv/table.h"

#include <map>
#include <set>

#include "core/origin.h"
#include "csv/cells.h"
#include "csv/columns.h"
#include "csv/layout.h"
#include "csv/summaries.h"
#include "data/delimited.h"

namespace tracery::detail::inline data::csv {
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

// Such as "Source: farm survey", alone in its row.
bool is_note(const Row& row) {
  if (row.extent() != 1) return false;
  const std::string_view cell = row[0];
  return cell.find(": ") != cell.npos || cell.starts_with("# ") || cell.starts_with('*');
}

struct Body {
  std::vector<SharedColumn> columns;
  std::shared_ptr<const std::vector<std::int64_t>> lines;
};

// The cells at the given positions in each row, but for the rows in those lines and notes at the
// end.
Body read_cells(const Source& source, const Layout& layout,
                const std::vector<std::size_t>& positions, const std::set<std::int64_t>& left_out,
                std::int64_t max_rows) {
  std::vector<Column> columns(positions.size());
  std::vector<std::int64_t> lines;
  const auto add = [&](const Row& row) {
    check_fits(row, layout, source);
    if (std::ssize(lines) == max_rows) {
      throw Error(
          source.message(row.line, text("the table is over the limit of ", max_rows, " rows")));
    }
    for (std::size_t i = 0; i < positions.size(); ++i) columns[i].add(row[positions[i]]);
    lines.push_back(row.line);
  };
  constexpr std::size_t most_notes = 20;
  std::vector<Row> notes;  // they are rows after all if another follows
  RowReader reader(source, layout.separator);
  while (const Row* row = reader.next()) {
    if (row->line <= layout.header_line || left_out.contains(row->line)) continue;
    if (row->extent() == 0 && layout.names.size() > 1) continue;
    if (is_note(*row) && positions.size() > 1 && !lines.empty() && notes.size() < most_notes) {
      notes.push_back(*row);
      continue;
    }
    for (const Row& note : notes) add(note);
    notes.clear();
    add(*row);
  }
  Body body{{}, std::make_shared<std::vector<std::int64_t>>(std::move(lines))};
  for (Column& column : columns)
    body.columns.push_back(std::make_shared<Column>(std::move(column)));
  return body;
}

// A row of totals may change the type of a column, so the table is read again without it.
std::vector<DataEntry> read_observations(const Source& source, const Layout& layout,
                                         const std::vector<std::size_t>& positions,
                                         std::int64_t max_rows) {
  constexpr int most_readings = 6;
  std::set<std::int64_t> left_out;
  for (int reading = 1;; ++reading) {
    const auto [columns, lines] = read_cells(source, layout, positions, left_out, max_rows);
    std::vector<DataEntry> entries = read_columns(columns, lines, layout.separator);
    const Summaries found = find_summaries(entries, columns, lines->size());
    if (found.rows.empty()) return entries;
    if (!found.is_certain || reading == most_readings) {
      throw Error(source.message(
          lines->at(found.rows[0]),
          text("the row looks like totals or another summary of the rows",
               found.rows.size() > 1 ? text(", and so does line ", lines->at(found.rows[1])) : "",
               "; remove such rows or, if they are observations, call none of them a total and "
               "number all rows in a column of their own")));
    }
    for (const std::size_t row : found.rows) left_out.insert(lines->at(row));
  }
}

DataEntries read_named_columns(const Source& source, const Layout& layout, std::int64_t max_rows) {
  std::vector<std::size_t> positions;
  std::map<std::string_view, std::size_t> repeats;  // a name's last position
  for (std::size_t i = 0; i < layout.named_extent; ++i) {
    const std::string& name = layout.names[i];
    if (!name.empty() && repeats.insert_or_assign(name, i).second) positions.push_back(i);
  }

  DataEntries columns;
  std::vector<DataEntry> entries = read_observations(source, layout, positions, max_rows);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::string& name = layout.names[positions[i]];
    if (const std::size_t last = repeats[name]; last != positions[i]) {
      entries[i] = {.fault = text("names both column ", positions[i] + 1, " and column ", last + 1,
                                  " in line ", layout.header_line, "; rename one")};
    }
    entries[i].file = source.file;
    columns.emplace_back(name, std::move(entries[i]));
  }
  return columns;
}

}  // namespace

Table parse_table(std::string_view bytes, const std::string& file, std::int64_t max_rows) {
  consume(bytes, byte_order_mark);
  Source source{bytes, file};
  const Layout layout = find_layout(source);
  Table table;
  table.columns = read_named_columns(source, layout, max_rows);
  if (layout.has_title) {
    table.note = text("line ", layout.header_line, " of '", file,
                      "' was taken for the header, and what is above it for a title");
  }
  if (layout.lower) {
    try {
      table.below_title = read_named_columns(source, *layout.lower, max_rows);
    } catch (const Error& error) {
      table.note = text("if line ", layout.lower->header_line,
                        " is the header, and what is above it a title, then: ", error.what());
    }
  }
  return table;
}

}  // namespace tracery::detail::inline data::csv
