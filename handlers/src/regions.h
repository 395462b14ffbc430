#pragma once

#include "core/effects.h"

namespace tracery::detail::inline handlers {

// The effects hook: collects the sites of a staged body, to carry them out of it as a pytree.
std::unique_ptr<Region> open_region(const Frame& frame);

}  // namespace tracery::detail::inline handlers
