// For estimates of the elpd whose terms come from elsewhere than the log likelihood of one fit.
#pragma once

#include <tracery/fit/comparison.h>

namespace tracery::detail::inline fit {

// Sets the elpd, its error, p, the number of observations and the warnings of high Pareto k, from
// the pointwise figures and the lppd. A term of exactly 0 is no observation.
void total_up(Elpd& estimate);

}  // namespace tracery::detail::inline fit
