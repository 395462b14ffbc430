#pragma once

#include <tracery/distributions/distribution.h>

namespace tracery::detail {

// One of two distributions of equal shape, of any families: that of a site in both branches of a
// cond.
Distribution either(const Array& predicate, const Distribution& if_true,
                    const Distribution& if_false);

}  // namespace tracery::detail
