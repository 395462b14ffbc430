// JAX's primitives that are more than one of ours under another name.
#pragma once

#include <optional>

#include "program/named_call.h"

namespace tracery::detail::inline exchange {

// Nothing for a primitive that is left to the normaliser.
std::optional<Leaves> lower_jax(const NamedCall& call, std::int64_t longest_scan);

}  // namespace tracery::detail::inline exchange
