// The bytes of a saved program, as program.proto lays them out.
#pragma once

#include <string>
#include <string_view>

#include "exchange/whole_program.h"

namespace tracery::detail::inline exchange {

inline constexpr std::string_view program_format = "tracery program";
inline constexpr std::uint32_t program_version = 2;
inline constexpr std::string_view own_dialect = "tracery";
inline constexpr std::int64_t max_program_bytes = INT32_MAX;  // as for any protobuf
// Of loops and branches. Reading and compiling recurse, and must fit a thread's stack.
inline constexpr int max_program_nesting = 500;

// By the number of their SavedType::Element.
inline constexpr std::array saved_elements{DType::f64, DType::i64, DType::boolean, DType::u32};

struct ProgramLimits {
  std::int64_t elements = std::int64_t{1} << 31;  // of a value, and steps of a scan
  std::int64_t equations = 10'000'000;
};

// Fails for a program that read_program would refuse.
std::string write_program(const WholeProgram& program);

// Stages the programs anew, and checks them as it goes. Its errors do not name the file.
WholeProgram read_program(std::string_view bytes, const ProgramLimits& limits = {});

}  // namespace tracery::detail::inline exchange
