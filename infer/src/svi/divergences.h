#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery::detail::inline infer {

// KL(q || p) for each member of the batch, or no value unless it is known in closed form.
Array kl_divergence(const Distribution& q, const Distribution& p);

}  // namespace tracery::detail::inline infer
