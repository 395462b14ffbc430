#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery::detail {

// Undoes to_event.
Distribution without_event_axes(const Distribution& distribution);

}  // namespace tracery::detail
