// What follows for any distribution of single numbers from its support, log_cdf and log_sf.
#pragma once

#include <tracery/distributions/distribution.h>

#include <limits>
#include "distributions/latents.h"

namespace tracery::detail::inline distributions {

Ends ends_of(const Constraint& set);
// The reverse. Ends that are known to be infinite are dropped, so that biject_to can map onto it.
Constraint set_between(const Ends& ends, bool discrete);

// `where`, but nothing of a side that is known to be unused reaches the program, not even its
// shape.
Array where_needed(const Array& condition, const Array& x, const Array& y);
// A log density, but -inf where x is infinite, since its terms would give NaN there.
Array vanishing_at_infinity(const Array& x, const Array& log_p);

// The logarithm of the upper or lower tail: `within`, except before and after all the mass.
Array tail_or_limit(const Array& within, const Array& before, const Array& after, bool upper);
// A log probability, with no derivative where it is -inf, since that would be NaN.
Array flat_at_zero(const Array& log_p);
// log_cdf or log_sf, with no derivative beyond the support.
Array steady_tail(const Distribution& distribution, const Array& value, bool upper);
// The logarithm of one tail, taken from the opposite one where that is smaller and so more precise.
Array sharper_tail(const Array& tail, const Array& opposite);
// log P(from < X <= to), also when both lie far into one tail.
Array log_mass(const Distribution& distribution, const Array& from, const Array& to);

// x, which has no derivative, moving so that `miss` stays as it is. That grows by exp(-log_run) for
// each unit of x.
Array with_slopes_of_quantile(const Array& x, const Array& miss, const Array& log_run);

// The least value at which the lower tail has grown to exp(log_p) or, where `upper`, the upper tail
// has shrunk to it. Found by bisection; a continuous one has its first derivatives.
Array search_tail(const Family& family, Family::Parameters parameters, const Array& log_p,
                  const Array& upper);
Array icdf_by_search(const Family& family, Family::Parameters parameters, const Array& probability);

}  // namespace tracery::detail::inline distributions
