// Reads Stan-style JSON into named arrays.
#pragma once

#include <string>
#include <string_view>

#include "data/entries.h"

namespace tracery::detail::inline data {

// In the order of the text, repeated keys included.
DataEntries parse_json_data(std::string_view text, const std::string& file,
                            std::int64_t max_elements);

}  // namespace tracery::detail::inline data
