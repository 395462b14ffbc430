// A site as draws report it, with its axes named after its plates.
#pragma once

#include <tracery/handlers/site.h>
#include <tracery/infer/target.h>

namespace tracery::detail {

// Of a sample site that a handler is processing: with an axis for each loop around it.
Shape shape_in_trace(const Site& site);

Variable variable_of(const Site& site);
// Real, and shaped as the site's log_prob.
Variable pointwise_variable_of(const Site& site);

}  // namespace tracery::detail
