// In nested loops that fill one array, the inner loop gets only the entries that it uses. Both
// loops then work entry by entry, at addresses that they know.
#pragma once

#include <optional>

#include "core/control.h"

namespace tracery::detail::inline compiler {

// The results of a scan, with such a window for one array of an inner scan. Nothing unless there is
// one that the inner loop goes through in the same way at every outer step.
std::optional<Leaves> with_a_window(const Call& outer);

}  // namespace tracery::detail::inline compiler
