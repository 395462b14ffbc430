// Seeing through Distribution::mask, for the checks at a site.
#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery::detail {

struct Unmasked {
  Distribution base;
  Array mask;
};

// The distribution under a mask, also one within to_event, and those of its members that count
// under both that mask and `outer`. Nothing for other distributions.
std::optional<Unmasked> unmasked(const Distribution& distribution, const Array& outer);

}  // namespace tracery::detail
