#pragma once

namespace tracery::detail {

// Marks the latent half of a site with obs_mask, whose masked entries need no coordinates.
inline constexpr const char* imputed_hint = "imputed";

}  // namespace tracery::detail
