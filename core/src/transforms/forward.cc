#include "core/src/transforms/forward.h"

#include <tracery/core/ops.h>

#include "core/src/analysis.h"
#include "core/src/interpreter.h"

namespace tracery::detail {

Array add_tangents(const Array& a, const Array& b) {
  if (!a.has_value()) return b;
  return b.has_value() ? a + b : a;
}

std::pair<Leaves, Leaves> run_jvp(const Program& program, Arrays inputs, Arrays tangents) {
  Leaves values = environment(program, inputs);
  Leaves changes = environment(program, tangents);
  for (const Equation& equation : program.equations) {
    const OriginScope origin(equation.origin);
    const Leaves operands = pick(values, equation.operands);
    const Leaves operand_changes = pick(changes, equation.operands);
    const bool varies = any_of(having_values(operand_changes));
    const Call call{equation.op, operands, equation.attributes};
    if (!is_control(call.op)) {
      const ValueId id = equation.results[0];
      values[id] = apply_op(call);
      if (!varies || values[id].dtype() != DType::f64) continue;
      const Array change = rules(call.op).jvp(call, values[id], operand_changes);
      if (change.has_value()) changes[id] = broadcast_to(change, values[id].shape());
    } else if (varies) {
      const auto [results, result_changes] = control_rules(call.op).jvp(call, operand_changes);
      assign(values, equation.results, results);
      assign(changes, equation.results, result_changes);
    } else {
      assign(values, equation.results, apply_control(call));
    }
  }
  return {pick(values, program.outputs), pick(changes, program.outputs)};
}

}  // namespace tracery::detail
