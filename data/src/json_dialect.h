// What data files hold beyond standard JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tracery::detail::inline data {

// The value of NaN, NA, N/A, Inf or Infinity, in any case and with any sign.
std::optional<double> non_finite_number(std::string_view word);

// Puts quotes around such words and drops commas before a closing bracket. Comments stay, and
// everything stays on its line.
std::string to_standard_json(std::string_view text);

}  // namespace tracery::detail::inline data
