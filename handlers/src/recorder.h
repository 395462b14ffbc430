#pragma once

#include <string>

namespace tracery::detail::inline handlers {

// Has the innermost `trace` of this thread throw the message when its model returns. False if
// there is none.
bool report_when_traced(const std::string& message);

}  // namespace tracery::detail::inline handlers
