// Choosing the sites to keep must not choose what is checked.
#pragma once

#include <tracery/fit/summary.h>

namespace tracery::detail::inline fit {

// Whether a variable is checked even if it is left out. Deterministic sites follow from the
// latents.
inline bool is_watched(const Variable& variable) { return !variable.deterministic; }

// They name sites, and no element, whose label may be the reason that it is left out.
std::vector<std::string> left_out_warnings(const Summary& summary, std::int64_t chains);

}  // namespace tracery::detail::inline fit
