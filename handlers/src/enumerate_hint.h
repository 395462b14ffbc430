#pragma once

namespace tracery::detail {

// Marks a discrete latent that inference sums out.
inline constexpr const char* enumerate_hint = "enumerate";

}  // namespace tracery::detail
