// The checks that every way of indexing shares.
#pragma once

#include <tracery/core/array.h>
#include <cstdint>
#include <optional>
#include "core/internal_ops.h"
#include "core/program.h"

namespace tracery::detail::inline core {

// The leading extent of an array that is about to be indexed.
std::int64_t count_rows(const char* op, const Array& x);
// A C++ integer, which counts from the end if it is negative.
std::int64_t checked_position(std::int64_t index, std::int64_t size);

// An array whose entries are set one by one is a tree of concatenations with so many parts, in
// which a read or a write takes a few steps however long the array is.
inline constexpr std::int64_t parts_of_a_tree = 16;
// No such tree is deeper. An array that was appended to again and again is, and is not searched.
inline constexpr int deepest_tree = 24;

// Nothing unless `x` is a concatenation of at most so many along that axis.
std::optional<Leaves> parts_of(const Array& x, int axis);

}  // namespace tracery::detail::inline core
