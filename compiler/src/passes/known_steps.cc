#include "passes/known_steps.h"

#include <utility>

namespace tracery::detail::inline compiler {
namespace {

Flags concrete_operands(const Call& call) {
  Flags flags;
  for (const Array& operand : call.operands) flags.push_back(operand.is_concrete());
  return flags;
}

}  // namespace

KnownSteps::KnownSteps(const Call& scan) : KnownSteps(scan, concrete_operands(scan)) {}

KnownSteps::KnownSteps(const Call& scan, Flags known_operands)
    : scan_(scan), layout_(scan.op, scan.attributes), known_operands_(std::move(known_operands)) {
  Flags inputs{false};
  for (std::size_t i = 0; i < scan.operands.size(); ++i)
    inputs.push_back(i < layout_.carries || !known_operands_[i]);
  unknown_ = dependent_values(layout_.body, inputs, Dependence::value);
}

Leaves KnownSteps::enter(Loop& loop) const {
  Leaves values(layout_.body.types.size());
  values[layout_.body.inputs[0]] = loop.position();
  for (std::size_t i = layout_.carries; i < scan_.operands.size(); ++i) {
    if (!known_operands_[i]) continue;
    values[layout_.body.inputs[1 + i]] =
        i < layout_.first_constant() ? loop.element(scan_[i]) : scan_[i];
  }
  return values;
}

Array KnownSteps::stacked(ValueId id) const {
  Loop steps(layout_.length);
  Leaves values = enter(steps);
  return steps.finish_map(Runner().complete(layout_.body, values, {&id, 1}))[0];
}

}  // namespace tracery::detail::inline compiler
