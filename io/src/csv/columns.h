// Turns the cells of a table's columns into arrays of numbers, flags or category codes.
#pragma once

#include <tracery/io/data.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracery::detail::csv {

// A column's cells are kept as text until the last one has shown what type it has.
class Column {
 public:
  void add(std::string_view cell) { bytes_.append(cell).push_back('\0'); }

  bool holds(char c) const { return bytes_.find(c) != std::string::npos; }

  struct Place {
    std::size_t row;
    std::string_view cell;
  };

  // Visits the cells in order until `test(place)` holds. Past the last row if it never does.
  template <class Test>
  Place find(const Test& test) const {
    Place place{0, {}};
    for (std::size_t start = 0; start < bytes_.size(); ++place.row) {
      place.cell = bytes_.data() + start;
      if (test(place)) break;
      start += place.cell.size() + 1;
    }
    return place;
  }

 private:
  std::string bytes_;
};

// An entry for each column, with a value or a fault. `lines` has the line of each row.
std::vector<DataEntry> read_columns(std::vector<Column> columns,
                                    std::span<const std::int64_t> lines, char separator);

}  // namespace tracery::detail::csv
