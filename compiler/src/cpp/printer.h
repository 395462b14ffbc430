// Prints the loop IR as a C++ function.
#pragma once

#include <functional>

#include "compiler/cpp_source.h"
#include "loops/loop_ir.h"

namespace tracery::detail::inline compiler {

// Says where an input or output is, when a statement of this site (or of none) first uses it.
using LocateBuffer = std::function<CppPlace(const Buffer& buffer, const std::string* site)>;

// The program must have been tidied.
std::string print_cpp(const LoopProgram& program, const CppSignature& signature,
                      const LocateBuffer& locate);

}  // namespace tracery::detail::inline compiler
