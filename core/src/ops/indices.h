// The checks that every way of indexing shares. `op` is the user's name for it.
#pragma once

#include <tracery/core/array.h>

namespace tracery::detail {

// The leading extent of an array that is about to be indexed.
std::int64_t count_rows(const char* op, const Array& x);
// As integers, each of which is an error when the program runs unless 0 <= index < size.
Array checked_indices(const char* op, const Array& given, std::int64_t size);
// A C++ integer, which counts from the end if it is negative.
std::int64_t checked_position(std::int64_t index, std::int64_t size);

}  // namespace tracery::detail
