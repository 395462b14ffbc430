// Groups a program's equations into kernels: loop nests whose members hand each other elements in
// registers.
#pragma once

#include <optional>

#include "core/program.h"

namespace tracery::detail::inline compiler {

// A kernel over `shape`, or one equation that is not a loop over elements.
struct Step {
  std::optional<Shape> shape;
  std::vector<const Equation*> equations;
};

// In an order in which they can run.
std::vector<Step> fuse(const Program& program);

// For each value: itself, or the one whose memory it is a view of.
std::vector<ValueId> owners_of(const Program& program);

}  // namespace tracery::detail::inline compiler
