// Finds the rows of a table that sum up its other rows: totals, subtotals, means and the like.
//
// The evidence is arithmetic, so it holds in any language: a row's numbers equal a statistic of
// their columns, to more digits than chance would explain. A telling name, or a gap or a word where
// the other rows have none, lowers the number of digits that it takes.
#pragma once

#include <cstddef>
#include <vector>

#include "csv/column.h"

namespace tracery::detail::inline data::csv {

struct Summaries {
  std::vector<std::size_t> rows{};  // in rising order; others may show once these are gone
  bool is_certain = false;
};

Summaries find_summaries(std::span<const DataEntry> entries, std::span<const SharedColumn> columns,
                         std::size_t rows);

}  // namespace tracery::detail::inline data::csv
