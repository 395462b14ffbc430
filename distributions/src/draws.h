// Standard draws that take a rejection loop, shared by several families.
#pragma once

#include <tracery/core/array.h>

namespace tracery::detail::inline distributions {

// An angle around zero. It has no derivative.
Array von_mises_draw(const Array& key, const Array& concentration, const Shape& shape);
// The logarithm of a Gamma(concentration, 1) draw, which does not underflow for small ones.
Array log_gamma_draw(const Array& key, const Array& concentration, const Shape& shape);
// Whole numbers as i64. One that does not fit is an error when the program runs.
Array as_count(const Array& draws);
// These two are i64, and take no longer for large counts.
Array poisson_draw(const Array& key, const Array& rate, const Shape& shape);
Array binomial_draw(const Array& key, const Array& total_count, const Array& probs,
                    const Shape& shape);

}  // namespace tracery::detail::inline distributions
