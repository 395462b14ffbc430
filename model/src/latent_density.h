// What a latent adds to the log density that a sampler sees.
#pragma once

#include <tracery/handlers/site.h>

namespace tracery::detail::inline model {

struct StagingOptions;

// By `.mask(false)` on its whole distribution, as for a value that another site gives a density.
bool asks_for_no_prior(const Site& site);

// Of a continuous latent with these coordinates, whose last intermediate is its log Jacobian.
Array latent_log_density(const Site& site, const Array& point, const StagingOptions& options);
// Of an enumerated latent with so many states.
Array state_log_density(const Site& site, std::int64_t states);

// Refuses a continuous latent that has mass where no coordinates lead.
void require_reachable(const Site& site, const char* method);

}  // namespace tracery::detail::inline model
