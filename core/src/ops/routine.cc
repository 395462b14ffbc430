#include "ops/routine.h"

namespace tracery::detail::inline core {

Array Routine::evaluate(const Call& call, const Type& type) const {
  std::vector<Type> types;
  std::vector<const double*> operands;
  for (const Array& operand : call.operands) {
    types.push_back(type_of(operand));
    operands.push_back(reinterpret_cast<const double*>(packed_words(operand)));
  }
  const NewArray result(type);
  const auto [function, sizes] = plan(call.attributes, types);
  if (result.array.size() > 0)
    function(&sizes, operands.data(), reinterpret_cast<double*>(result.words));
  return result.array;
}

std::optional<RoutinePlan> plan_routine(Op op, const Attributes& attributes,
                                        std::span<const Type> operands) {
  const auto* routine = is_control(op) ? nullptr : dynamic_cast<const Routine*>(&rules(op));
  return routine != nullptr ? std::optional(routine->plan(attributes, operands)) : std::nullopt;
}

}  // namespace tracery::detail::inline core
