// A site as draws report it, with its axes named after its plates.
#pragma once

#include <tracery/handlers/site.h>
#include <tracery/infer/target.h>

namespace tracery::detail {

Variable variable_of(const Site& site);
// Real, and shaped as the site's log_prob.
Variable pointwise_variable_of(const Site& site);

}  // namespace tracery::detail
