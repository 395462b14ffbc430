// Reads Stan-style JSON into named arrays.
#pragma once

#include <tracery/io/data.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracery::detail {

using DataEntries = std::vector<std::pair<std::string, DataEntry>>;

// In the order of the text, repeated keys included.
DataEntries parse_json_data(std::string_view text, const std::string& file);

}  // namespace tracery::detail
