#include "control/loop_rules.h"

#include <tracery/core/shaping.h>

#include "core/interpreter.h"
#include "core/program.h"
#include "transforms/batching.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// Sets the first `count` flags that are set in `found`, from `offset` on. True if any was new.
bool absorb(Flags& flags, const Flags& found, std::size_t offset, std::size_t count) {
  bool grew = false;
  for (std::size_t i = 0; i < count; ++i) {
    grew = grew || (found[offset + i] && !flags[i]);
    flags[i] = flags[i] || found[offset + i];
  }
  return grew;
}

Leaves present(Arrays arrays) {
  Leaves kept;
  for (const Array& array : arrays) {
    if (array.has_value()) kept.push_back(array);
  }
  return kept;
}

}  // namespace

Leaves LoopRules::enter(Loop& loop, const LoopLayout& layout, Arrays operands) {
  Leaves inputs{loop.position()};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Array& operand = operands[i];
    if (!operand.has_value() || i >= layout.first_constant()) {
      inputs.push_back(operand);
    } else {
      inputs.push_back(i < layout.carries ? loop.carry(operand) : loop.element(operand));
    }
  }
  return inputs;
}

Leaves LoopRules::finish(Loop& loop, Arrays next_carries, Arrays outputs) const {
  const Leaves computed = op_ == Op::scan
                              ? loop.finish_scan(present(next_carries), present(outputs))
                              : loop.finish_while(present(next_carries));
  Leaves results = joined(next_carries, outputs);
  auto next = computed.begin();
  for (Array& result : results) {
    if (result.has_value()) result = *next++;
  }
  return results;
}

std::vector<Type> LoopRules::types(const Call& call) const {
  const LoopLayout layout(op_, call.attributes);
  std::vector<Type> types = pick(layout.body.types, layout.body.outputs);
  for (std::size_t i = layout.carries; i < types.size(); ++i) {
    types[i].shape = Shape{layout.length} + types[i].shape;
  }
  return types;
}

Flags LoopRules::needed_operands(const Attributes& attributes, Flags wanted_results) const {
  const LoopLayout layout(op_, attributes);
  if (op_ == Op::while_loop) wanted_results[0] = true;
  Flags inputs;
  do {
    inputs = needed_inputs(layout.body, wanted_results);
  } while (absorb(wanted_results, inputs, 1, layout.carries));
  return joined(part(wanted_results, 0, layout.carries),
                part(inputs, 1 + layout.carries, inputs.size()));
}

Flags LoopRules::dependent_results(const Attributes& attributes, Flags marked_operands,
                                   Dependence dependence) const {
  const LoopLayout layout(op_, attributes);
  Flags outputs;
  do {
    outputs = dependent_outputs(layout.body, joined(Flags{false}, marked_operands), dependence);
  } while (absorb(marked_operands, outputs, 0, layout.carries));
  absorb(outputs, marked_operands, 0, layout.carries);
  // Everything depends on how often the loop runs.
  if (op_ == Op::while_loop && outputs[0]) outputs.assign(outputs.size(), true);
  return outputs;
}

Leaves LoopRules::restage(const Call& call, const Flags& wanted, const Runner& runner) const {
  const LoopLayout layout(op_, call.attributes);
  const Flags needed = needed_operands(call.attributes, wanted);
  Leaves operands(needed.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) operands[i] = call[i];
  }
  Loop loop(layout.length, layout.reverse);
  const Leaves outputs = runner.run(
      layout.body, enter(loop, layout, operands),
      joined(part(needed, 0, layout.carries), part(wanted, layout.carries, wanted.size())));
  return finish(loop, Arrays(outputs).first(layout.carries),
                Arrays(outputs).subspan(layout.carries));
}

std::pair<Leaves, Leaves> LoopRules::jvp(const Call& call, Arrays tangents) const {
  const LoopLayout layout(op_, call.attributes);
  const std::size_t carries = layout.carries;
  const Flags varies =
      dependent_results(call.attributes, having_values(tangents), Dependence::derivative);
  const auto written_out = [&](Leaves changes) {
    for (std::size_t i = 0; i < carries; ++i) {
      changes[i] = varies[i] ? or_zeros(changes[i], call[i].shape()) : Array();
    }
    return changes;
  };
  Loop loop(layout.length, layout.reverse);
  const Leaves inputs = enter(loop, layout, call.operands);
  Leaves input_changes = enter(loop, layout, written_out({tangents.begin(), tangents.end()}));
  input_changes[0] = {};
  auto [outputs, changes] = run_jvp(layout.body, inputs, input_changes, Role::part);
  changes = written_out(changes);
  const std::size_t count = outputs.size();
  const Leaves all = finish(loop, joined(part(outputs, 0, carries), part(changes, 0, carries)),
                            joined(part(outputs, carries, count), part(changes, carries, count)));
  return {joined(part(all, 0, carries), part(all, 2 * carries, carries + count)),
          joined(part(all, carries, 2 * carries), part(all, carries + count, 2 * count))};
}

std::vector<Batched> LoopRules::batch(const Call& call, const Flags& batched,
                                      std::int64_t size) const {
  const LoopLayout layout(op_, call.attributes);
  const Flags has_axis = dependent_results(call.attributes, batched, Dependence::value);
  Leaves operands(call.operands.begin(), call.operands.end());
  Flags flags = batched;
  for (std::size_t i = 0; i < layout.first_constant(); ++i) {
    if (i < layout.carries && has_axis[i]) {
      operands[i] = Batched{call[i], batched[i]}.with_axis(size);
      flags[i] = true;
    } else if (batched[i]) {
      operands[i] = swapaxes(call[i], 0, 1);
    }
  }
  Loop loop(layout.length, layout.reverse);
  Leaves outputs;
  for (const Batched& output :
       run_batched(layout.body, enter(loop, layout, operands), joined(Flags{false}, flags), size)) {
    outputs.push_back(has_axis[outputs.size()] ? output.with_axis(size) : output.value);
  }
  std::vector<Batched> results;
  for (const Array& result : finish(loop, Arrays(outputs).first(layout.carries),
                                    Arrays(outputs).subspan(layout.carries))) {
    const std::size_t i = results.size();
    results.push_back(
        {has_axis[i] && i >= layout.carries ? swapaxes(result, 0, 1) : result, has_axis[i]});
  }
  return results;
}

}  // namespace tracery::detail::inline core
