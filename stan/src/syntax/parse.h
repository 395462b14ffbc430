// From text to a syntax tree.
#pragma once

#include "syntax/tree.h"

namespace tracery::detail::inline stan {

// Refuses a file that is too large before it reads it.
std::string read_source(const std::string& path);

void parse(Tree& tree, const std::string& path, std::string_view source,
           const std::vector<std::string>& include_paths);

}  // namespace tracery::detail::inline stan
