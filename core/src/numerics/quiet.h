#pragma once

#include <boost/math/policies/policy.hpp>

namespace tracery::detail::inline core::scalar {

// Has Boost.Math return NaN or infinity instead of throwing, and compute in doubles.
using Quiet = boost::math::policies::policy<
    boost::math::policies::domain_error<boost::math::policies::ignore_error>,
    boost::math::policies::pole_error<boost::math::policies::ignore_error>,
    boost::math::policies::overflow_error<boost::math::policies::ignore_error>,
    boost::math::policies::evaluation_error<boost::math::policies::ignore_error>,
    boost::math::policies::rounding_error<boost::math::policies::ignore_error>,
    boost::math::policies::promote_double<false>>;

}  // namespace tracery::detail::inline core::scalar
