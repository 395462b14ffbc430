#include <tracery/core/ops.h>

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "passes/known_steps.h"
#include "passes/passes.h"

namespace tracery::detail::inline compiler {
namespace {

// For each value: how many of its first elements, in row-major order, anything reads.
std::vector<std::int64_t> elements_read(const Closure& closure) {
  const Program& program = *closure.program;
  const Leaves data =
      environment<Array>(program, joined(Leaves(argument_types(closure).size()), closure.captures));
  const auto size = [&](ValueId id) { return program.types[id].shape.elements(); };
  std::vector<std::int64_t> read(program.types.size());
  for (const ValueId id : program.outputs) read[id] = size(id);
  for (auto at = program.equations.rbegin(); at != program.equations.rend(); ++at) {
    for (std::size_t k = 0; k < at->operands.size(); ++k) {
      const ValueId id = at->operands[k];
      const std::int64_t width = size(id) == 0 || program.types[id].shape.empty()
                                     ? 0
                                     : size(id) / program.types[id].shape[0];
      std::int64_t count = size(id);
      if (at->op == Op::reshape) {
        count = read[at->results[0]];
      } else if (at->op == Op::slice && at->attributes.as<attr::Window>().axis == 0) {
        const auto [axis, start, step, rows] = at->attributes.as<attr::Window>();
        count = (std::max(start, start + (rows - 1) * step) + 1) * width;
      } else if (at->op == Op::gather && k == 0 && data[at->operands[1]].has_value() &&
                 data[at->operands[1]].is_concrete()) {
        count = (max(data[at->operands[1]]).item<std::int64_t>() + 1) * width;
      }
      read[id] = std::max(read[id], count);
    }
  }
  return read;
}

// The steps after which the first `count` elements of a result have their last values.
std::int64_t steps_for(const Call& scan, std::size_t result, std::int64_t count) {
  const LoopLayout layout(scan.op, scan.attributes);
  const Program& body = layout.body;
  const Shape& shape = body.types[body.outputs[result]].shape;
  if (count == 0) return 0;
  if (result >= layout.carries) return (count - 1) / shape.elements() + 1;
  const auto replaces_a_row = [&](const Equation& equation) {
    return equation.op == Op::replace_row && equation.results[0] == body.outputs[result] &&
           equation.operands[0] == body.inputs[1 + result];
  };
  const auto update = std::ranges::find_if(body.equations, replaces_a_row);
  const KnownSteps known(scan);
  if (update == body.equations.end() || !known.has(update->operands[1])) return layout.length;
  const Array firsts = min(reshape(known.stacked(update->operands[1]), {layout.length, -1}), 1) *
                       shape.drop_first(1).elements();
  return max(where(firsts < count, arange(layout.length) + 1, 0)).item<std::int64_t>();
}

// The outputs of the steps that are left out are zeros, which nothing reads.
Leaves with_first_steps(const Call& scan, std::int64_t steps) {
  auto attributes = scan.get<attr::Scan>();
  const std::int64_t length = std::exchange(attributes.length, steps);
  Leaves operands(scan.operands.begin(), scan.operands.end());
  for (Array& series : std::span(operands).subspan(attributes.carries, attributes.series))
    series = series.slice(0, steps);
  Leaves results = apply_control({scan.op, operands, attributes});
  for (Array& stacked : std::span(results).subspan(attributes.carries)) {
    stacked =
        concatenate({stacked, zeros(stacked.shape().with(0, length - steps), stacked.dtype())});
  }
  return results;
}

}  // namespace

Closure trim_scans(const Closure& closure) {
  const Program& program = *closure.program;
  if (std::ranges::count(program.equations, Op::scan, &Equation::op) == 0) return closure;
  const std::vector<std::int64_t> read = elements_read(closure);
  return stage_equations(closure, program, [&](std::size_t index, const Call& call) {
    if (call.op != Op::scan || call.get<attr::Scan>().reverse) return apply_equation(call);
    const std::vector<ValueId>& results = program.equations[index].results;
    std::int64_t steps = 1;
    for (std::size_t i = 0; i < results.size(); ++i)
      steps = std::max(steps, steps_for(call, i, read[results[i]]));
    // A few steps are not worth the copy of the outputs.
    return steps * 8 <= call.get<attr::Scan>().length * 7 ? with_first_steps(call, steps)
                                                          : apply_equation(call);
  });
}

}  // namespace tracery::detail::inline compiler
