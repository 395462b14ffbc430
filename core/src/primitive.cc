#include "core/src/primitive.h"

#include <tracery/core/shaping.h>

#include <algorithm>

#include "core/src/stage.h"

namespace tracery::detail {

Array Batched::with_axis(std::int64_t size) const {
  return has_axis ? value : broadcast_to(value, Shape{size} + value.shape());
}

Leaves ControlPrimitive::record(const Call& call) const { return apply_control(call); }

const Primitive& rules(Op op) {
  static const auto table = [] {
    std::array<const Primitive*, op_table.size()> found{};
    for (std::size_t index = 0; index < found.size(); ++index) {
      const OpInfo& entry = op_table[index];
      if (entry.rules == nullptr) continue;
      found[index] = entry.rules(static_cast<Op>(index));
      if (found[index] == nullptr) fail("the op table lists ", entry.name, ", which has no rules");
    }
    return found;
  }();
  return *table[static_cast<std::size_t>(op)];
}

const ControlPrimitive& control_rules(Op op) {
  if (op == Op::cond) return cond_rules();
  if (op == Op::ode_flow) return ode_rules();
  return op == Op::scan ? scan_rules() : while_rules();
}

bool all_concrete(Arrays arrays) {
  return std::ranges::none_of(arrays,
                              [](const Array& x) { return x.has_value() && !x.is_concrete(); });
}

Array apply_op(const Call& call) {
  const Primitive& primitive = rules(call.op);
  const Type type = primitive.type(call);
  if (all_concrete(call.operands)) return primitive.evaluate(call, type);
  Stage& stage = Stage::for_operands(call.operands);
  if (type.shape.elements() == 0) return NewArray(type).array;
  if (Array simpler = primitive.simplify(call, type); simpler.has_value()) return simpler;
  return stage.add_equation(call, {&type, 1})[0];
}

Leaves apply_control(const Call& call) {
  const ControlPrimitive& primitive = control_rules(call.op);
  if (all_concrete(call.operands)) return primitive.evaluate(call);
  return Stage::for_operands(call.operands).add_equation(call, primitive.types(call));
}

}  // namespace tracery::detail
