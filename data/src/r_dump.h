// Reads data in the format of R's `dump`, as far as Stan does: assignments of numbers, vectors and
// arrays.
#pragma once

#include <string>
#include <string_view>

#include "data/entries.h"

namespace tracery::detail::inline data {

// Whether, after any comments, the text starts with `name <-`.
bool starts_as_r_dump(std::string_view text);

// A range such as 1:9 makes many elements from a few bytes, so the limit is on all of the file's.
DataEntries parse_r_dump(std::string_view text, const std::string& file, std::int64_t max_elements);

}  // namespace tracery::detail::inline data
