// How types, numbers, text and elementwise ops are written in C++.
#pragma once

#include <string>
#include <vector>

#include "core/src/program.h"

namespace tracery::detail {

const char* cpp_type(DType dtype);
// Reads back as the same number. NaN and infinity are helpers.
std::string cpp_number(DType dtype, std::int64_t bits);
// A string literal of printable ASCII, which is also safe at the end of a comment.
std::string cpp_string(const std::string& text);
// A comment's name for a site, cut short if it is long.
std::string site_label(const std::string& site);

// The operands are names, numbers or elements, and the last has the given type.
std::string cpp_expression(Op op, DType last, std::vector<std::string> operands);

}  // namespace tracery::detail
