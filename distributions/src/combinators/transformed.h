#pragma once

#include <tracery/distributions/combinators.h>

namespace tracery::detail {

struct TransformedParts {
  Distribution base;
  Transform transform;
};

// Nothing for other distributions.
std::optional<TransformedParts> transformed_parts(const Distribution& distribution);

}  // namespace tracery::detail
