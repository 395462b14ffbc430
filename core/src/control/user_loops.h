#pragma once

#include <tracery/core/array.h>

namespace tracery::detail::inline core {

// One boolean. `what` starts the message if there are more.
Array as_condition(const char* what, const Array& value);

}  // namespace tracery::detail::inline core
