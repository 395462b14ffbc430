// Reads one array in NumPy's .npy format.
#pragma once

#include <tracery/core/array.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace tracery::detail::inline data {

inline constexpr std::string_view npy_signature = "\x93NUMPY";

// Floats become f64, and integers i64.
Array parse_npy(std::string_view bytes, const std::string& file, std::int64_t max_elements);

}  // namespace tracery::detail::inline data
