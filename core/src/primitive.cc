#include "primitive.h"

#include <tracery/core/shaping.h>

#include <algorithm>

#include "core/staging.h"

namespace tracery::detail::inline core {
namespace {

const Primitive* rules_in_family(Op op) {
  switch (info(op).family) {
    case OpFamily::arithmetic:
      return arithmetic_rules(op);
    case OpFamily::logic:
      return logic_rules(op);
    case OpFamily::math:
      return math_rules(op);
    case OpFamily::special:
      return special_rules(op);
    case OpFamily::incomplete:
      return incomplete_rules(op);
    case OpFamily::random:
      return random_rules(op);
    case OpFamily::shaping:
      return shaping_rules(op);
    case OpFamily::indexing:
      return indexing_rules(op);
    case OpFamily::reduction:
      return reduction_rules(op);
    case OpFamily::matmul:
      return matmul_rules(op);
    case OpFamily::ordering:
      return ordering_rules(op);
    case OpFamily::factorisation:
      return factorisation_rules(op);
    case OpFamily::external:
      return external_rules(op);
    case OpFamily::control:
      break;
  }
  return nullptr;
}

}  // namespace

Array Batched::with_axis(std::int64_t size) const {
  return has_axis ? value : broadcast_to(value, Shape{size} + value.shape());
}

Array Primitive::batch(const Call& call, const Flags& batched, std::int64_t size) const {
  Leaves operands;
  for (std::size_t k = 0; k < batched.size(); ++k) {
    operands.push_back(Batched{call[k], batched[k]}.with_axis(size));
  }
  return apply_op({call.op, operands, call.attributes.with_leading_axis(size)});
}

Leaves ControlPrimitive::record(const Call& call, const Flags& /*active*/) const {
  return apply_control(call);
}

const Primitive& rules(Op op) {
  static const auto table = [] {
    std::array<const Primitive*, op_table.size()> found{};
    for (std::size_t index = 0; index < found.size(); ++index) {
      const auto listed = static_cast<Op>(index);
      found[index] = rules_in_family(listed);
      if (found[index] == nullptr && !is_control(listed)) {
        fail("the op table lists ", info(listed).name, ", which has no rules");
      }
    }
    return found;
  }();
  return *table[static_cast<std::size_t>(op)];
}

const ControlPrimitive& control_rules(Op op) {
  if (op == Op::cond) return cond_rules();
  if (op == Op::ode_flow) return ode_rules();
  if (op == Op::custom_derivative) return custom_derivative_rules();
  return op == Op::scan ? scan_rules() : while_rules();
}

Type result_type(const Call& call) { return rules(call.op).type(call); }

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

}  // namespace tracery::detail::inline core
