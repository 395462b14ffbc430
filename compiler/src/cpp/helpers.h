// The helper functions of exported C++, quoted from source files that the build embeds.
//
// In those files, a helper is a paragraph without blank lines, whose declarations start in the
// first column. It is C++17, passes -Wconversion, and needs only the headers that source.cc lists.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracery::detail {

// The helpers that `code` names, each after those that it needs itself.
std::string helpers_for(std::string_view code);

// The path and text of each file. The build writes this function.
std::vector<std::pair<std::string_view, std::string_view>> helper_files();

}  // namespace tracery::detail
