// The keys of a site's `infer` settings that the library itself reads.
#pragma once

#include <string_view>

namespace tracery::detail::inline handlers {

// Marks a discrete latent that inference sums out.
inline constexpr const char* enumerate_hint = "enumerate";

// Marks a factor that is the Jacobian of a change of variables, which a mode leaves out.
inline constexpr const char* jacobian_hint = "jacobian";

// On latents that a model cannot state in the order in which it wants them. Traces, and so results
// and coordinates, have them in the order of these settings, which are numbers.
inline constexpr const char* position_hint = "position";

// Marks a deterministic site that is the model's own account of its pointwise log likelihood.
inline constexpr const char* log_likelihood_hint = "log_likelihood";

// Marks a plate whose members are spread over ranks, and the sites in it. Its setting is the
// plate's name.
inline constexpr const char* sharded_hint = "sharded";

// Marks the latent half of a site with obs_mask, whose masked entries need no coordinates.
inline constexpr const char* imputed_hint = "imputed";

// Marks a deterministic site that only records how the data were coded. A prediction takes its
// value from the fit, unless the setting says that its labels are all that matters.
inline constexpr const char* remembered_hint = "remembered";
inline constexpr const char* labels_only = "labels";

// Marks the sites of a saved program, which have their figures but not their distributions. A
// setting that is not empty says why an observed site's draws cannot be compared with its data or,
// on a latent, why the program has no log likelihood.
inline constexpr const char* recorded_hint = "recorded";

// What the names of the two halves end with.
inline constexpr std::string_view observed_suffix = "_observed";
inline constexpr std::string_view unobserved_suffix = "_unobserved";

}  // namespace tracery::detail::inline handlers
