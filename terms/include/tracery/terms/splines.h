// Spline bases. Each gives the values of its functions at x, on a new last axis, so that a curve is
// matmul(basis, weights). Knots and ranges must be the same for a fit and for its predictions.
#pragma once

#include <tracery/core/array.h>

#include <cstdint>

#pragma GCC visibility push(default)
namespace tracery {

// The increasing knots include both ends of the range, in which x must lie. There are as many
// functions as knots, plus the degree, less one. B-splines sum to 1.
Array bspline_basis(const Operand& x, const Operand& knots, int degree = 3);
// The same, scaled so that each has the integral 1, as for a hazard.
Array mspline_basis(const Operand& x, const Operand& knots, int degree = 3);
// The integrals of those up to x, which rise from 0 to 1, as for a cumulative hazard or a monotone
// curve.
Array ispline_basis(const Operand& x, const Operand& knots, int degree = 3);

// A cubic P-spline as random effects. With standard normal z, `a + b * x + sigma * matmul(basis,
// z)` penalises the second differences of count + 2 B-splines, and sigma is the typical distance of
// the curve from a line. Outside the range the curve goes on straight.
Array penalized_spline_basis(const Operand& x, double low, double high, std::int64_t count = 10);

}  // namespace tracery
#pragma GCC visibility pop
