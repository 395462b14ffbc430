// Reals as text, which for a small model costs as much as the sampling.
#pragma once

#include <cstddef>

namespace tracery::detail::inline io {

inline constexpr std::size_t longest_number = 24;  // -2.2250738585072014e-308

// The shortest digits that read back as the same double, as 1.25E-1. Returns their end. It may
// write anywhere in `longest_number` bytes.
char* write_real(char* out, double number);

}  // namespace tracery::detail::inline io
