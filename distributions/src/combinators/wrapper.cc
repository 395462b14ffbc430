#include "combinators/wrapper.h"

#include "distributions/structure.h"

namespace tracery::detail::inline distributions {

std::optional<Distribution> wrapped_base(const Distribution& distribution) {
  const auto* wrapper = dynamic_cast<const Wrapper*>(distribution.family().get());
  if (wrapper == nullptr) return std::nullopt;
  return wrapper->base(distribution.parameters());
}

}  // namespace tracery::detail::inline distributions
