#include "core/program.h"

#include <algorithm>
#include "primitive.h"

namespace tracery::detail::inline core {

bool any_of(const Flags& flags) { return std::ranges::find(flags, true) != flags.end(); }

Flags having_values(Arrays arrays) {
  Flags flags;
  for (const Array& array : arrays) flags.push_back(array.has_value());
  return flags;
}

std::vector<ValueId> selected(const std::vector<ValueId>& ids, const Flags& flags) {
  std::vector<ValueId> chosen;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (flags[i]) chosen.push_back(ids[i]);
  }
  return chosen;
}

Flags needed_values(const Program& program, std::span<const ValueId> targets, const Flags& given) {
  Flags needed(program.types.size());
  for (const ValueId id : targets) needed[id] = true;
  for (auto equation = program.equations.rbegin(); equation != program.equations.rend();
       ++equation) {
    Flags wanted;
    for (const ValueId id : equation->results) {
      wanted.push_back(needed[id] && (given.empty() || !given[id]));
    }
    if (!any_of(wanted)) continue;
    const Flags operands = is_control(equation->op)
                               ? needed_operands(equation->op, equation->attributes, wanted)
                               : Flags(equation->operands.size(), true);
    for (const ValueId id : selected(equation->operands, operands)) needed[id] = true;
  }
  return needed;
}

Flags needed_operands(Op op, const Attributes& attributes, const Flags& wanted_results) {
  return control_rules(op).needed_operands(attributes, wanted_results);
}

Flags dependent_results(Op op, const Attributes& attributes, const Flags& marked_operands,
                        Dependence dependence) {
  return control_rules(op).dependent_results(attributes, marked_operands, dependence);
}

Flags needed_inputs(const Program& program, const Flags& wanted_outputs) {
  return pick(needed_values(program, selected(program.outputs, wanted_outputs)), program.inputs);
}

Flags dependent_values(const Program& program, const Flags& marked_inputs, Dependence dependence) {
  Flags marked(program.types.size());
  const auto mark = [&](const std::vector<ValueId>& ids, const Flags& flags) {
    for (const ValueId id : selected(ids, flags)) {
      marked[id] = dependence == Dependence::value || program.types[id].dtype == DType::f64;
    }
  };
  mark(program.inputs, marked_inputs);
  for (const Equation& equation : program.equations) {
    const Flags operands = pick(marked, equation.operands);
    if (!any_of(operands)) continue;
    if (is_control(equation.op)) {
      mark(equation.results,
           dependent_results(equation.op, equation.attributes, operands, dependence));
    } else if (dependence == Dependence::value || equation.op != Op::stop_gradient) {
      mark(equation.results, {true});
    }
  }
  return marked;
}

Flags dependent_outputs(const Program& program, const Flags& marked_inputs, Dependence dependence) {
  return pick(dependent_values(program, marked_inputs, dependence), program.outputs);
}

}  // namespace tracery::detail::inline core
