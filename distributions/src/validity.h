// The checks that densities make of their own parameters and values.
#pragma once

#include <tracery/distributions/distribution.h>
#include "distributions/checks.h"

namespace tracery::detail::inline distributions {

// Like Constraint::check, but just `true` where that is known or not worth computing: a symbolic
// real that is not finite spoils the density by itself, and a symbolic matrix that is not definite
// is found out by the density that factors it.
Array staged_check(const Constraint& constraint, const Array& value);
Array check_without_factoring(const Constraint& constraint, const Array& value);

// Whether each value lies in the support and meets the family's requirements, or just `true`.
Array is_possible(const Distribution& distribution, const Array& value);

}  // namespace tracery::detail::inline distributions
