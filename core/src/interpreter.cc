#include "core/interpreter.h"

#include "core/program.h"
#include "core/staging.h"
#include "primitive.h"

namespace tracery::detail::inline core {

Leaves run(const Program& program, Arrays inputs) {
  Leaves values = environment(program, inputs);
  // Counting uses frees each intermediate array as soon as it has served.
  std::vector<int> uses = count_uses(program);
  Leaves operands;
  for (const Equation& equation : program.equations) {
    const OriginScope origin(equation.origin);
    operands.clear();
    for (const ValueId id : equation.operands) {
      operands.push_back(--uses[id] == 0 ? std::move(values[id]) : values[id]);
    }
    const Call call{equation.op, operands, equation.attributes};
    if (is_control(equation.op)) {
      assign(values, equation.results, apply_control(call));
    } else {
      values[equation.results[0]] = apply_op(call);
    }
  }
  return pick(values, program.outputs);
}

Leaves Runner::run(const Program& program, Arrays inputs, const Flags& wanted_outputs) const {
  Leaves values = environment(program, inputs);
  complete(program, values, selected(program.outputs, wanted_outputs));
  Leaves outputs(program.outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (wanted_outputs[i]) outputs[i] = values[program.outputs[i]];
  }
  return outputs;
}

Leaves Runner::complete(const Program& program, Leaves& values,
                        std::span<const ValueId> targets) const {
  const Flags needed = needed_values(program, targets, having_values(values));
  for (const Equation& equation : program.equations) {
    Flags wanted;
    for (const ValueId id : equation.results) {
      wanted.push_back(needed[id] && !values[id].has_value());
    }
    if (!any_of(wanted)) continue;
    const OriginScope origin(equation.origin);
    const Leaves operands = pick(values, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    const Leaves results = is_control(call.op) ? on_control(call, wanted) : Leaves{on_op(call)};
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i]) values[equation.results[i]] = results[i];
    }
  }
  return pick(values, targets);
}

Leaves Runner::on_control(const Call& call, const Flags& wanted) const {
  return control_rules(call.op).restage(call, wanted, *this);
}

Closure stage_function(std::span<const Type> types, const std::function<Leaves(Arrays)>& f) {
  StageScope stage;
  Leaves inputs;
  for (const Type& type : types) inputs.push_back(stage->add_input(type));
  return stage.finish(inputs, f(inputs));
}

std::vector<Type> argument_types(const Closure& closure) {
  const Program& program = *closure.program;
  return pick(program.types,
              part(program.inputs, 0, program.inputs.size() - closure.captures.size()));
}

Closure restage(const Closure& closure, const Runner& runner) {
  const Program& program = *closure.program;
  return stage_function(argument_types(closure), [&](Arrays arguments) {
    return runner.run(program, joined(arguments, closure.captures),
                      Flags(program.outputs.size(), true));
  });
}

}  // namespace tracery::detail::inline core
