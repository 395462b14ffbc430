// The checks that every way of indexing shares.
#pragma once

#include <tracery/core/array.h>
#include "core/internal_ops.h"

namespace tracery::detail::inline core {

// The leading extent of an array that is about to be indexed.
std::int64_t count_rows(const char* op, const Array& x);
// A C++ integer, which counts from the end if it is negative.
std::int64_t checked_position(std::int64_t index, std::int64_t size);

}  // namespace tracery::detail::inline core
