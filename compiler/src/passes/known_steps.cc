#include "passes/known_steps.h"

namespace tracery::detail::inline compiler {

Flags unknown_values(const Call& scan) {
  const LoopLayout layout(scan.op, scan.attributes);
  Flags unknown{false};
  for (std::size_t i = 0; i < scan.operands.size(); ++i)
    unknown.push_back(i < layout.carries || !scan[i].is_concrete());
  return dependent_values(layout.body, unknown, Dependence::value);
}

Array known_for_all_steps(const Call& scan, ValueId id) {
  const LoopLayout layout(scan.op, scan.attributes);
  Loop steps(layout.length);
  Leaves values(layout.body.types.size());
  values[layout.body.inputs[0]] = steps.position();
  for (std::size_t i = layout.carries; i < scan.operands.size(); ++i) {
    if (!scan[i].is_concrete()) continue;
    values[layout.body.inputs[1 + i]] =
        i < layout.first_constant() ? steps.element(scan[i]) : scan[i];
  }
  return steps.finish_map(Runner().complete(layout.body, values, {&id, 1}))[0];
}

}  // namespace tracery::detail::inline compiler
