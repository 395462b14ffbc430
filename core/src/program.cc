#include "core/program.h"

#include <algorithm>

namespace tracery::detail::inline core {
namespace {

template <class Visit>
void for_each_equation(const Program& program, const Visit& visit) {
  for (const Equation& equation : program.equations) {
    visit(program, equation);
    for (const auto& nested : equation.attributes.programs()) for_each_equation(*nested, visit);
  }
}

}  // namespace

std::vector<int> count_uses(const Program& program) {
  std::vector<int> uses(program.types.size());
  for (const ValueId id : program.outputs) ++uses[id];
  for (const Equation& equation : program.equations) {
    for (const ValueId id : equation.operands) ++uses[id];
  }
  return uses;
}

std::size_t count_equations(const Program& program) {
  std::size_t count = 0;
  for_each_equation(program, [&](const Program&, const Equation&) { ++count; });
  return count;
}

bool contains_op(const Program& program, bool (*matches)(Op)) {
  bool found = false;
  for_each_equation(program, [&](const Program&, const Equation& equation) {
    found = found || matches(equation.op);
  });
  return found;
}

std::int64_t widest_value(const Program& program) {
  std::int64_t widest = 1;
  for_each_equation(program, [&](const Program& owner, const Equation& equation) {
    for (const ValueId id : equation.results) {
      widest = std::max(widest, owner.types[id].shape.elements());
    }
  });
  return widest;
}

}  // namespace tracery::detail::inline core
