// Pieces of text that printing and error messages share.
#pragma once

#include <tracery/pytree/key.h>

#include <string>
#include <string_view>
#include "support/text.h"

namespace tracery::tree::detail {

using tracery::detail::quote;

// The name in quotes, or the number.
std::string literal(const Key& key);

// "at [0]['a']", or "at the root".
std::string describe_place(const KeyPath& path);

// A line or two of the text, around the byte at `focus`, with "..." for what is left out.
std::string shorten(std::string_view text, std::size_t focus = 0);

}  // namespace tracery::tree::detail
