// Categories as positions in a sorted list of labels.
#pragma once

#include <tracery/data/data.h>

#include <cstdint>
#include <vector>

namespace tracery::detail::inline data {

inline constexpr std::int64_t no_code = -1;

// Integers or, if one is `no_code`, reals with NaN in its place.
Array array_of_codes(std::vector<std::int64_t> codes, const Shape& shape);

// Codes, or a fault. Numbers get a category for each value but NaN, in rising order.
DataEntry categories_of(const DataEntry& entry);

// The entry as a Data keeps it: its values and its codes know their column, and so their labels.
DataEntry as_column(const std::string& name, DataEntry entry);

}  // namespace tracery::detail::inline data
