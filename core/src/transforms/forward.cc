#include "transforms/forward.h"

#include <tracery/core/ops.h>

#include "core/interpreter.h"
#include "core/program.h"
#include "ops/eigh_derivatives.h"
#include "ops/matmul.h"
#include "transforms/hazards.h"

namespace tracery::detail::inline core {
namespace {

// Whether an op may level off as its operand goes to infinity.
bool may_level_off(Op op, std::size_t operand) {
  const auto family = info(op).family;
  return (op == Op::divide && operand == 1) || family == OpFamily::math ||
         family == OpFamily::special || family == OpFamily::incomplete;
}

// The op's rule, but an infinite tangent does not pass a slope of zero where that zero decides.
Array guarded_jvp(const HazardMap& hazards, const Equation& equation, Arrays operands,
                  const Array& result, Leaves tangents) {
  Attributes attributes = equation.attributes;
  for (std::size_t k = 0; k < tangents.size(); ++k) {
    Array& tangent = tangents[k];
    if (!tangent.has_value()) continue;
    if (may_level_off(equation.op, k) &&
        (hazards[equation.operands[k]].infinite() || hazards.overflows(equation, k))) {
      tangent = where(isinf(operands[k]), 0.0, tangent);
    }
    const std::size_t other = tangents.size() - 1 - k;
    if (!hazards.is_flattened(equation, k, tangents[other].has_value())) continue;
    if (equation.op == Op::matmul) {
      attributes = attr::Product{MatmulGuard::both};
    } else {
      tangent = where(operands[other] == 0.0 && !isfinite(tangent), 0.0, tangent);
    }
  }
  return rules(equation.op).jvp({equation.op, operands, attributes}, result, tangents);
}

}  // namespace

Array add_tangents(const Array& a, const Array& b) {
  if (!a.has_value()) return b;
  return b.has_value() ? a + b : a;
}

std::pair<Leaves, Leaves> run_jvp(const Program& program, Arrays inputs, Arrays tangents,
                                  Role role) {
  std::vector<Hazards> given = hazards_of(inputs, having_values(tangents));
  for (std::size_t i = 0; i < tangents.size() && role != Role::function; ++i) {
    if (tangents[i].has_value()) given[i] = any_hazard;
  }
  const HazardMap hazards(program, given, false);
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
      if (call.op == Op::eigh) values[id] = aligned_eigh(values[id], operand_changes[0]);
      const Array change = guarded_jvp(hazards, equation, operands, values[id], operand_changes);
      if (change.has_value()) changes[id] = broadcast_to(change, values[id].shape());
    } else if (varies) {
      const auto [results, result_changes] = control_rules(call.op).jvp(call, operand_changes);
      assign(values, equation.results, results);
      assign(changes, equation.results, result_changes);
    } else {
      assign(values, equation.results, apply_control(call));
    }
  }
  const bool realigned =
      role != Role::part && contains_op(program, [](Op op) { return op == Op::eigh; });
  return {realigned ? run(program, inputs) : pick(values, program.outputs),
          pick(changes, program.outputs)};
}

}  // namespace tracery::detail::inline core
