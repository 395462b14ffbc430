#include "passes/scan_steps.h"

namespace tracery::detail::inline compiler {

Leaves enter_scan(Loop& loop, const Call& scan) {
  const LoopLayout layout(scan.op, scan.attributes);
  Leaves inputs{loop.position()};
  for (std::size_t i = 0; i < scan.operands.size(); ++i) {
    inputs.push_back(i < layout.carries            ? loop.carry(scan[i])
                     : i < layout.first_constant() ? loop.element(scan[i])
                                                   : scan[i]);
  }
  return inputs;
}

Leaves finish_scan(Loop& loop, const LoopLayout& layout, Arrays outputs) {
  return loop.finish_scan(outputs.first(layout.carries), outputs.subspan(layout.carries));
}

Leaves restage_steps(Loop& loop, const Call& scan, const Array& position,
                     const std::function<Leaves(const Equation&, const Call&)>& apply) {
  const LoopLayout layout(scan.op, scan.attributes);
  Leaves values = environment<Array>(layout.body, enter_scan(loop, scan));
  values[layout.body.inputs[0]] = position;
  for (const Equation& equation : layout.body.equations) {
    const OriginScope origin(equation.origin);
    assign(values, equation.results,
           apply(equation, {equation.op, pick(values, equation.operands), equation.attributes}));
  }
  return finish_scan(loop, layout, pick(values, layout.body.outputs));
}

}  // namespace tracery::detail::inline compiler
