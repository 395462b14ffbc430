// Turns the cells of a table's columns into arrays of numbers, flags or category codes.
#pragma once

#include <tracery/data/data.h>

#include <cstdint>
#include <vector>

#include "csv/column.h"

namespace tracery::detail::inline data::csv {

// An entry for each column, with a value or a fault.
std::vector<DataEntry> read_columns(
    std::span<const SharedColumn> columns,
    const std::shared_ptr<const std::vector<std::int64_t>>& row_lines, char separator);

}  // namespace tracery::detail::inline data::csv
