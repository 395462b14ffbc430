// The helper functions of exported C++. Each snippet is a file of snippets/, or of core's folder of
// that name, and is copied whole. It is C++17, passes -Wconversion, and needs only the headers that
// source.cc lists and the snippets that its entry in snippets.cc names.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op.h"

namespace tracery::detail::inline compiler {

struct Snippet {
  std::string_view name;
  std::vector<Op> ops;  // whose spellings call it
  std::vector<std::string_view> needs{};
};

// Each comes after those that it needs.
const std::vector<Snippet>& snippets();

// The snippets for a program with these ops.
std::string helpers_for(const std::set<Op>& ops, bool computes_integers = false);

// The path and text of each file. The build writes this function.
std::vector<std::pair<std::string_view, std::string_view>> snippet_files();

}  // namespace tracery::detail::inline compiler
