// Keeps broadcast arrays broadcast, so that what is the same in every row is computed once.
#pragma once

#include "core/staging.h"

namespace tracery::detail::inline model {

// An array of the same rank that broadcasts to `x`, without the axes that are known to repeat.
Array compact(const Array& x);

// As apply_op, but on compact operands where the op allows.
Array apply_compactly(const Call& call);
// Likewise, `count` rows of the leading axis.
Array compact_rows(const Array& x, std::int64_t first, std::int64_t count);

}  // namespace tracery::detail::inline model
