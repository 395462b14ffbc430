#pragma once

#include "core/src/effects.h"

namespace tracery::detail {

// The effects hook: collects the sites of a staged body, to carry them out of it as a pytree.
std::unique_ptr<Region> open_region(const Frame& frame);

}  // namespace tracery::detail
