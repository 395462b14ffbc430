// Whether parameters and values lie where they must.
#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery::detail {

// Like Constraint::check, but just `true` where that is known or not worth computing: a symbolic
// real that is not finite spoils the density by itself, and a symbolic matrix that is not definite
// is found out by the density that factors it.
Array staged_check(const Constraint& constraint, const Array& value);
Array check_without_factoring(const Constraint& constraint, const Array& value);

// For each member of the batch, or just `true`.
Array has_valid_parameters(const Distribution& distribution);

// Whether each value lies in the support and meets the family's requirements, or just `true`.
Array is_possible(const Distribution& distribution, const Array& value);

// These throw an Error for the first concrete element at fault that `mask` does not hide.
void check_parameters(const Distribution& distribution, const Array& mask);
void check_observation(const Distribution& distribution, const Array& value, const Array& mask);
void check_within(const Constraint& constraint, const Array& value, const Array& mask,
                  const std::string& what);

// "[1, 2]" for the first true element of concrete flags; empty for a scalar.
std::string first_position(const Array& flags);

}  // namespace tracery::detail
