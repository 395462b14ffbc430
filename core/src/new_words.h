#pragma once

#include "core/src/array_node.h"

namespace tracery::detail {

// Not initialised. A large block asks for huge pages, which are quicker to get and to look up.
std::unique_ptr<Word[]> new_words(std::int64_t count);

}  // namespace tracery::detail
