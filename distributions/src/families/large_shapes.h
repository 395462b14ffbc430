// Near its peak, a density with a large shape or count is the small difference of huge terms.
// These replace it there by Stirling's series, in which those terms are cancelled by hand.
#pragma once

#include <tracery/core/array.h>

namespace tracery::detail::inline distributions {

// Below this, what log-gamma formulas lose to cancellation is at most about 1e-10.
inline constexpr double large_shape = 1e5;
bool known_small(const Array& shapes);

// `plain` must be log(x^a exp(-x) / gamma(a)) - log_divisor.
Array refined_gamma(const Array& plain, const Array& a, const Array& x, const Array& log_divisor);
// `plain` must be log(x^a rest^b / beta(a, b)) - log_divisor, where rest is 1 - x.
Array refined_beta(const Array& plain, const Array& a, const Array& b, const Array& x,
                   const Array& rest, const Array& log_divisor);

Array gamma_log_prob(const Array& concentration, const Array& rate, const Array& x,
                     const Array& log_x);

// Stands in for an infinite number of degrees of freedom, or the like: the limit is reached to
// full precision, and nothing overflows.
Array short_of_infinity(const Array& shape);

}  // namespace tracery::detail::inline distributions
