// A column's cells as text. Only the last one shows what type it has, and only the text tells the
// ids 1.1 and 1.10 apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/origin.h"
#include "data/entries.h"

namespace tracery::detail::inline data::csv {

class Column {
 public:
  void add(std::string_view cell) {
    if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() <= cell.size()) {
      const std::size_t last = blocks_.empty() ? 0 : blocks_.back().capacity();
      blocks_.emplace_back().reserve(2 * last + cell.size() + 1);
    }
    blocks_.back().append(cell).push_back('\0');
  }

  bool holds(char c) const {
    return std::ranges::any_of(
        blocks_, [c](const std::string& block) { return block.find(c) != std::string::npos; });
  }

  struct Place {
    std::size_t row;
    std::string_view cell;
  };

  // Visits the cells in order until `test(place)` holds. Past the last row if it never does.
  template <class Test>
  Place find(const Test& test) const {
    Place place{0, {}};
    for (const std::string& block : blocks_) {
      for (std::size_t start = 0; start < block.size(); ++place.row) {
        place.cell = block.data() + start;
        if (test(place)) return place;
        start += place.cell.size() + 1;
      }
    }
    return place;
  }

 private:
  std::vector<std::string> blocks_;  // each twice the last, so that growing copies nothing
};

using SharedColumn = std::shared_ptr<const Column>;

// The line of each row.
using Lines = std::span<const std::int64_t>;

inline std::string cited(const Column::Place& place, Lines lines) {
  return text('"', shortened(place.cell), "\" in line ", lines[place.row]);
}

}  // namespace tracery::detail::inline data::csv
