// Splits a table's text into rows of cells, counting lines and enforcing the limits. A row without
// quotes is only cut at the separator, and not copied.
#pragma once

#include <tracery/data/data.h>
#include <tracery/support/error.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail::inline data::csv {

struct Source {
  std::string_view text;
  std::string file;
  std::int64_t first_line = 1;
  const char* topic = "data";
  std::size_t max_columns = Data::max_columns;

  // "TOPIC: 'FILE', line LINE: CAUSE"
  std::string message(std::int64_t line, const std::string& cause) const;
};

// A cell without a proper end, which is also what the wrong separator leads to.
class CellError : public Error {
 public:
  using Error::Error;
};

class Row {
 public:
  std::size_t size() const { return cells_.size(); }
  std::string_view operator[](std::size_t i) const {
    return {bytes() + cells_[i].begin, cells_[i].size};
  }
  // The size without the empty cells at the end.
  std::size_t extent() const { return extent_; }

  std::int64_t line = 0;        // where it starts
  std::int64_t blank_line = 0;  // the first of the blank rows just above it, if any
  bool starts_quoted = false;

 private:
  friend class RowReader;

  struct Place {
    std::size_t begin;
    std::size_t size;
  };

  const char* bytes() const { return in_source_ != nullptr ? in_source_ : parsed_.data(); }

  const char* in_source_ = nullptr;  // a row without quotes is not copied
  std::string parsed_;
  std::vector<Place> cells_;
  std::size_t extent_ = 0;
};

// For a table of one column. No table holds this byte.
inline constexpr char no_separator = '\0';

class RowReader {
 public:
  // The source must outlive the reader and its rows.
  RowReader(const Source& source, char separator);

  // The next row, trimmed and valid until the next call, or null at the end. Passes over rows of
  // empty cells except a lone "", which is how a table of one column spells a missing value.
  const Row* next();

  std::size_t bytes_read() const { return place_; }

 private:
  void read_row();
  std::string_view next_line();
  void split(std::string_view line);
  void split_at_spaces(std::string_view line);
  void split_quoted(std::string_view line);
  void read_quoted_cell(std::string_view& line);
  void add_cell(std::string_view cell);  // which lies in the row's bytes
  [[noreturn]] void fail_on_long_cell() const;

  const Source& source_;
  char separator_;
  std::size_t place_ = 0;
  std::int64_t next_line_number_;
  // Kept, or a file with only one kind would be searched to its end for every line.
  std::size_t next_lf_;
  std::size_t next_cr_;
  Row row_;
};

// With either decimal mark. Nothing if the cell is empty or not a number.
std::optional<double> number_in(std::string_view cell);

struct TableHead {
  std::size_t bytes = 0;  // up to the end of the header
  bool has_one_column = false;
};

// Of a table that starts with this text.
TableHead head_of_table(std::string_view start, const std::string& file);

}  // namespace tracery::detail::inline data::csv
