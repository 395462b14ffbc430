// Works out from a table's first rows its separator, its header, and whether it has row names.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "data/delimited.h"

namespace tracery::detail::inline data::csv {

struct Layout {
  char separator = no_separator;
  std::int64_t header_line = 0;
  bool has_title = false;
  std::vector<std::string> names;  // one for each cell of a row; empty for an unnamed column
  std::size_t named_extent = 0;    // how many there are up to the last named one
  // With a later row of words as the header. It could as well hold units, so the name that a model
  // asks for decides.
  std::shared_ptr<const Layout> lower;

  // Whether each name has a cell, and nothing suggests that the cells have shifted.
  bool fits(const Row& row) const {
    return row.size() >= named_extent &&
           (row.size() <= names.size() || row.extent() <= named_extent);
  }
};

// Also takes Excel's "sep=" line off the source.
Layout find_layout(Source& source);

}  // namespace tracery::detail::inline data::csv
