#pragma once

#include <optional>
#include <vector>

#include "core/program.h"

namespace tracery::detail::inline model {

// Who makes and who uses each value of a program or of a scan's body.
struct Graph {
  struct Use {
    const Equation* equation;  // null for an output
    std::size_t operand;
  };

  Graph(const Program& of, const Flags& varying_inputs)
      : program(of),
        varies(dependent_values(of, varying_inputs, Dependence::value)),
        makers(of.types.size()),
        uses(of.types.size()) {
    for (const Equation& equation : of.equations) {
      for (std::size_t k = 0; k < equation.operands.size(); ++k)
        uses[equation.operands[k]].push_back({&equation, k});
      for (const ValueId id : equation.results) makers[id] = &equation;
    }
    for (const ValueId id : of.outputs) uses[id].push_back({nullptr, 0});
  }

  const Shape& shape(ValueId id) const { return program.types[id].shape; }
  std::optional<Use> only_use(ValueId id) const {
    return uses[id].size() == 1 && uses[id][0].equation ? std::optional(uses[id][0]) : std::nullopt;
  }

  const Program& program;
  Flags varies;
  std::vector<const Equation*> makers;
  std::vector<std::vector<Use>> uses;
};

}  // namespace tracery::detail::inline model
