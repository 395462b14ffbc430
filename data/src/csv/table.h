// Reads a CSV table into named arrays.
#pragma once

#include <string>
#include <string_view>

#include "data/entries.h"

namespace tracery::detail::inline data::csv {

struct Table {
  DataEntries columns;  // no name twice
  // If the header could be a title and a later row the header: the columns that this would give.
  DataEntries below_title;
  std::string note;  // on what was skipped, for someone who misses a column
};

// The bytes hold no zero.
Table parse_table(std::string_view bytes, const std::string& file, std::int64_t max_rows);

}  // namespace tracery::detail::inline data::csv
