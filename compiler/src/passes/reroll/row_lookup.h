#pragma once

#include <tracery/core/array.h>

#include <cstdint>
#include <span>

namespace tracery::detail::inline compiler {

// x[rows], by slices where the rows are a few even runs, since a slice costs nothing.
Array rows_of(const Array& x, std::span<const std::int64_t> rows);

}  // namespace tracery::detail::inline compiler
