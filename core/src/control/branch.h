#pragma once

#include <functional>

#include "core/src/primitive.h"

namespace tracery::detail {

// Stages a cond on `branch(true)` and `branch(false)`, whose results must have equal types.
Leaves choose_branch(const Array& predicate, const std::function<Leaves(bool side)>& branch);

}  // namespace tracery::detail
