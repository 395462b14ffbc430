// The keys of a site's `infer` settings that the library itself reads.
#pragma once

#include <string_view>

namespace tracery::detail::inline handlers {

// Marks a discrete latent that inference sums out.
inline constexpr const char* enumerate_hint = "enumerate";

// Marks a plate whose members are spread over ranks, and the sites in it. Its setting is the
// plate's name.
inline constexpr const char* sharded_hint = "sharded";

// Marks the latent half of a site with obs_mask, whose masked entries need no coordinates.
inline constexpr const char* imputed_hint = "imputed";

// Marks a deterministic site whose value a prediction takes from the fit.
inline constexpr const char* remembered_hint = "remembered";

// What the names of the two halves end with.
inline constexpr std::string_view observed_suffix = "_observed";
inline constexpr std::string_view unobserved_suffix = "_unobserved";

}  // namespace tracery::detail::inline handlers
