// Looking inside the distributions that are built on others.
#pragma once

#include <tracery/distributions/combinators.h>

#include <optional>

namespace tracery::detail::inline distributions {

// Undoes to_event.
Distribution without_event_axes(const Distribution& distribution);

struct Unmasked {
  Distribution base;
  Array mask;
};

// The distribution under a mask, also one within to_event, and those of its members that count
// under both that mask and `outer`. Nothing for other distributions.
std::optional<Unmasked> unmasked(const Distribution& distribution, const Array& outer);

struct TransformedParts {
  Distribution base;
  Transform transform;
};

// Nothing for other distributions.
std::optional<TransformedParts> transformed_parts(const Distribution& distribution);

// The one that it masks, truncates, censors or the like. Nothing for other distributions.
std::optional<Distribution> wrapped_base(const Distribution& distribution);

// One of two distributions of equal shape, of any families: that of a site in both branches of a
// cond.
Distribution either(const Array& predicate, const Distribution& if_true,
                    const Distribution& if_false);

}  // namespace tracery::detail::inline distributions
