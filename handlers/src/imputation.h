#pragma once

#include <string_view>

namespace tracery::detail {

// Marks the latent half of a site with obs_mask, whose masked entries need no coordinates.
inline constexpr const char* imputed_hint = "imputed";

// What the names of the two halves end with.
inline constexpr std::string_view observed_suffix = "_observed";
inline constexpr std::string_view unobserved_suffix = "_unobserved";

}  // namespace tracery::detail
