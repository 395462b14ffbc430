// What priors need of the bijectors, beyond their public rules.
#pragma once

#include <tracery/distributions/bijections.h>

#include <optional>

#include "prior.h"

namespace tracery::detail::inline distributions {

struct Preimage {
  Unrounded x;
  Array log_det;  // of the step, at x
};

// The x in `domain` that a step maps to y. Only the built-in steps of single numbers have one.
std::optional<Preimage> preimage(const Transform::Step& step, const Constraint& domain,
                                 const Unrounded& y);

// The logarithms of the entries of stick_breaking()(x), and of the diagonal of corr_cholesky()(x).
Array log_simplex(const Array& x);
Array log_correlation_diagonal(const Array& x);

// Onto constraints::zero_sum_within(groups), with a coordinate less for each group.
Transform onto_zero_sums(const std::vector<std::int64_t>& groups);

}  // namespace tracery::detail::inline distributions
