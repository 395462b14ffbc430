// How types, numbers, text and elementwise ops are written in C++.
#pragma once

#include <string>
#include <vector>

#include "compiler/cpp_source.h"
#include "core/program.h"

namespace tracery::detail::inline compiler {

inline constexpr std::size_t line_width = 100;

// Reads back as the same number.
std::string cpp_number(DType dtype, std::int64_t bits);

// The operands are names, numbers or elements, and the last has the given type.
std::string cpp_expression(Op op, DType last, std::vector<std::string> operands);

}  // namespace tracery::detail::inline compiler
