// Lookups by constant indices, for the passes that move them.
#pragma once

#include <vector>

#include "core/op_traits.h"
#include "core/staging.h"

namespace tracery::detail::inline compiler {

// Where the elements at row-major positions of `shape` are, under other strides.
Array readdressed(const Array& positions, const Shape& shape, const Addressing& view);
// Where they are in an array of the shape `from`, which was broadcast to `shape`.
Array through_broadcast(const Array& positions, const Shape& shape, const Shape& from);

bool looks_up_constants(const Producer& producer);
// Where the elements of a view, or of a lookup by constants, are in its first operand.
Array through_move(const Array& positions, const Shape& shape, const Producer& producer);

// table[indices], with the repeats and the even steps among the indices put to use.
Array look_up(const Array& table, const Array& indices);

std::vector<std::int64_t> true_positions(const Array& flags);

// Whether an element of the op takes as long as several lookups.
bool is_costly(Op op);

}  // namespace tracery::detail::inline compiler
