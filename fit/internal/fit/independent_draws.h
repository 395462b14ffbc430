// The mark of a run that had no latents to move, so that its draws are independent.
#pragma once

#include <tracery/fit/fit.h>

namespace tracery::detail::inline fit {

// Among the options of its settings, which every file keeps.
inline constexpr const char* independent_option = "independent_draws";

inline bool has_independent_draws(const Fit& fit) {
  return fit.settings().options.contains(independent_option);
}

}  // namespace tracery::detail::inline fit
