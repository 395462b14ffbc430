// Finds the equations that one statement of a C++ loop has left, one for each turn. As in superword
// vectorisation, a long sum or array is the seed: its terms of one form make a pack, and so do the
// operands of one form that a pack has in each place.
#pragma once

#include <cstdint>
#include <vector>

#include "core/program.h"

namespace tracery::detail::inline compiler {

// An equation or, for a long sum or concatenation, the whole tree of them.
struct PackNode {
  enum class Kind : std::uint8_t { plain, sum, join };

  const Equation* equation = nullptr;
  Kind kind = Kind::plain;
  std::vector<ValueId> operands{};
  Flags subtracted{};  // by operand of a sum
  int pack = 0;
};

struct Packs {
  std::vector<PackNode> nodes;            // in the program's order
  std::vector<int> makers;                // by value: its node, or -1
  std::vector<std::vector<int>> members;  // by pack, in that order too; each node is in one
};

// Empty if the program shows no loop. The last of its inputs are `captures`.
Packs find_packs(const Program& program, const Leaves& captures);

// The strongly connected components of the packs, each after those that it reads.
std::vector<std::vector<int>> pack_components(const Packs& packs);

}  // namespace tracery::detail::inline compiler
