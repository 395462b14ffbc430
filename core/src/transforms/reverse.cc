#include "core/src/transforms/reverse.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/src/analysis.h"
#include "core/src/interpreter.h"
#include "core/src/stage.h"

namespace tracery::detail {
namespace {

void accumulate(Cotangent& total, const Cotangent& term) {
  total.value = total.value.has_value() ? total.value + term.value : term.value;
  total.guard = std::max(total.guard, term.guard);
}

}  // namespace

Array sum_to(const Array& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const Shape kept = shape.padded(x.rank());
  Shape axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (kept[axis] != x.shape()[axis]) axes.push_back(axis);
  }
  return reshape(sum(x, axes, /*keepdims=*/true), shape);
}

Array or_zeros(const Array& x, const Shape& shape) { return x.has_value() ? x : zeros(shape); }

Cotangent Cotangent::times(const Array& factor) const {
  const bool guarded =
      guard == Guard::always || (guard == Guard::last_step && Stage::innermost()->owns(factor));
  return with(guarded ? guarded_multiply(value, factor) : value * factor);
}

void Adjoints::add(std::size_t operand, const Cotangent& term) {
  if (!wants(operand) || !term.value.has_value()) return;
  const ValueId id = equation_.operands[operand];
  accumulate(totals_[id], term.with(sum_to(term.value, program_.types[id].shape)));
}

Array Adjoints::total(std::size_t operand) const {
  const ValueId id = equation_.operands[operand];
  return or_zeros(totals_[id].value, program_.types[id].shape);
}

void Adjoints::set_total(std::size_t operand, const Cotangent& total) {
  Cotangent& running = totals_[equation_.operands[operand]];
  running = {total.value, std::max(running.guard, total.guard)};
}

Tape::Tape(const Program& program, Arrays inputs, const Flags& active_inputs)
    : program_(program),
      active_(dependent_values(program, active_inputs, Dependence::derivative)),
      values_(environment(program, inputs)) {
  for (const Equation& equation : program.equations) {
    const OriginScope origin(equation.origin);
    const Leaves operands = pick(values_, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    if (!is_control(call.op)) {
      values_[equation.results[0]] = apply_op(call);
    } else if (any_of(pick(active_, equation.results))) {
      assign(values_, equation.results, recorded_[&equation] = control_rules(call.op).record(call));
    } else {
      assign(values_, equation.results, apply_control(call));
    }
  }
}

std::vector<Cotangent> Tape::pull_back(std::span<const Cotangent> outputs,
                                       std::span<const Cotangent> totals) const {
  std::vector<Cotangent> running = environment(program_, totals);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ValueId id = program_.outputs[i];
    if (active_[id] && outputs[i].value.has_value()) accumulate(running[id], outputs[i]);
  }
  for (auto equation = program_.equations.rbegin(); equation != program_.equations.rend();
       ++equation) {
    const std::vector<Cotangent> cotangents = pick(running, equation->results);
    if (std::ranges::none_of(cotangents, [](const Cotangent& c) { return c.value.has_value(); })) {
      continue;
    }
    const OriginScope origin(equation->origin);
    const Leaves operands = pick(values_, equation->operands);
    const Call call{equation->op, operands, equation->attributes};
    Adjoints adjoints(program_, *equation, active_, running);
    if (is_control(call.op)) {
      control_rules(call.op).vjp(call, recorded_.at(&*equation), cotangents, adjoints);
    } else {
      rules(call.op).vjp(call, values_[equation->results[0]], cotangents[0], adjoints);
    }
    for (const ValueId id : equation->results) running[id] = {};
  }
  return pick(running, program_.inputs);
}

}  // namespace tracery::detail
