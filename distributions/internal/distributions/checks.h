// Whether parameters and values lie where they must.
#pragma once

#include <tracery/distributions/distribution.h>

#include <string>

namespace tracery::detail::inline distributions {

// For each member of the batch, or just `true`.
Array has_valid_parameters(const Distribution& distribution);

// These throw an Error for the first concrete element at fault that `mask` does not hide.
void check_parameters(const Distribution& distribution, const Array& mask);
void check_observation(const Distribution& distribution, const Array& value, const Array& mask);
void check_within(const Constraint& constraint, const Array& value, const Array& mask,
                  const std::string& what);

// "[1, 2]" for the first true element of concrete flags; empty for a scalar.
std::string first_position(const Array& flags);

}  // namespace tracery::detail::inline distributions
