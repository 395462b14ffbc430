#pragma once

#include <tracery/core/array.h>

#include "mcmc/trajectory/metric.h"

namespace tracery::mcmc {

// From a user's diagonal or matrix. Throws unless it is a covariance of that dimension.
Metric given_metric(const Array& inverse_metric, std::size_t dimension);

}  // namespace tracery::mcmc
