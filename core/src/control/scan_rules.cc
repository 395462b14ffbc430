// Evaluating a scan, and its reverse-mode derivative: a scan the other way that recomputes each
// step from the carries that the way forward saved.
#include <tracery/core/shaping.h>

#include <algorithm>

#include "control/loop_rules.h"
#include "core/interpreter.h"
#include "core/program.h"
#include "ode/trajectory.h"
#include "ops/views.h"
#include "transforms/batching.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

// Steps without carries run as one batch, unless its intermediates would take too much memory.
bool runs_at_once(const LoopLayout& layout) {
  constexpr std::int64_t widest_step = 64;
  return layout.carries == 0 && widest_value(layout.body) <= widest_step &&
         !contains_op(layout.body, is_unbounded);
}

// What a step takes from a carry which is changed row by row: rows of it, and products that are
// smaller than it. Saving these spares the way back a copy of that whole carry for every step.
std::vector<ValueId> parts_read(const LoopLayout& layout) {
  const Program& body = layout.body;
  const auto size = [&](ValueId id) { return body.types[id].shape.elements(); };
  Flags is_version(body.types.size());
  for (std::size_t i = 0; i < layout.carries; ++i) is_version[body.inputs[1 + i]] = true;
  Flags is_made_of_one = is_version;
  std::vector<ValueId> reads;
  bool replaces = false;
  for (const Equation& equation : body.equations) {
    if (equation.operands.empty() || is_control(equation.op)) continue;
    const Op op = equation.op;
    const ValueId result = equation.results[0];
    const bool may_read =
        op == Op::gather || op == Op::slice || op == Op::matmul || is_reduction(op);
    const auto is_read = [&](ValueId id) { return is_made_of_one[id] && size(result) < size(id); };
    if (may_read && std::ranges::any_of(equation.operands, is_read)) reads.push_back(result);
    is_made_of_one[result] = any_of(pick(is_made_of_one, equation.operands));
    const bool updates = op == Op::replace_row || op == Op::scatter_add;
    if (!is_version[equation.operands[0]]) continue;
    is_version[result] = updates || op == Op::reshape;
    replaces = replaces || updates;
  }
  return replaces ? reads : std::vector<ValueId>();
}

class Scan final : public LoopRules {
 public:
  Scan() : LoopRules(Op::scan) {}

  Leaves evaluate(const Call& call) const override {
    const LoopLayout layout(call.op, call.attributes);
    Leaves inputs = joined(Leaves(1), call.operands);
    Leaves results;
    if (runs_at_once(layout)) {
      inputs[0] = arange(layout.length);
      for (const Batched& output :
           run_batched(layout.body, inputs, Flags(1 + layout.series, true), layout.length)) {
        results.push_back(output.with_axis(layout.length));
      }
      return results;
    }
    std::vector<NewArray> stacks;
    for (const Type& type : part(types(call), layout.carries, layout.body.outputs.size())) {
      stacks.emplace_back(type);
    }
    for (std::int64_t step = 0; step < layout.length; ++step) {
      const std::int64_t position = layout.reverse ? layout.length - 1 - step : step;
      inputs[0] = position;
      for (std::size_t i = layout.carries; i < layout.first_constant(); ++i) {
        inputs[1 + i] = call[i][position];
      }
      const Leaves outputs = run(layout.body, inputs);
      std::copy_n(outputs.begin(), layout.carries, inputs.begin() + 1);
      for (std::size_t i = 0; i < stacks.size(); ++i) {
        const Array& row = outputs[layout.carries + i];
        copy_elements(row, stacks[i].words + position * row.size(), row_major_strides(row.shape()));
      }
    }
    results = part(inputs, 1, 1 + layout.carries);
    for (const NewArray& stack : stacks) results.push_back(stack.array);
    return results;
  }

  Leaves record(const Call& call, const Flags& active) const override {
    if (is_trajectory(call.attributes, active)) return record_trajectory(call, active);
    const LoopLayout layout(call.op, call.attributes);
    Loop loop(layout.length, layout.reverse);
    const Leaves inputs = enter(loop, layout, call.operands);
    // The way back then need not solve these equations again.
    if (const auto solved = trajectories_in(call.attributes, active); !solved.empty()) {
      const Tape tape(layout.body, inputs, joined(Flags{false}, active));
      Leaves outputs = tape.outputs();
      for (const Equation* equation : solved)
        outputs = joined(outputs, tape.records().at(equation));
      return finish(loop, {}, outputs);
    }
    Program body = layout.body;
    body.outputs =
        joined(body.outputs, joined(part(body.inputs, 1, 1 + layout.carries), parts_read(layout)));
    const Leaves outputs = run(body, inputs);
    return loop.finish_scan(Arrays(outputs).first(layout.carries),
                            Arrays(outputs).subspan(layout.carries));
  }

  void vjp(const Call& call, Arrays recorded, std::span<const Cotangent> cotangents,
           Adjoints& into) const override {
    if (is_trajectory(call.attributes, into.wanted()))
      return pull_back_trajectory(call, recorded, cotangents, into);
    const LoopLayout layout(call.op, call.attributes);
    Flags has_cotangent;
    for (const Cotangent& cotangent : cotangents)
      has_cotangent.push_back(cotangent.value.has_value());
    const Flags needed = needed_operands(call.attributes, has_cotangent);
    const Flags varies = dependent_results(call.attributes, into.wanted(), Dependence::derivative);
    Flags flows;
    Cotangent marks;
    for (std::size_t i = 0; i < needed.size(); ++i) {
      flows.push_back(needed[i] && (i < layout.carries ? varies[i] : into.wants(i)));
      if (i >= layout.carries || !flows[i]) continue;
      const Guard unused = layout.length > 1 ? Guard::last_step : Guard::always;
      marks.guard =
          std::max(marks.guard, has_cotangent[i] ? without_last_step(cotangents[i].guard) : unused);
      marks.steep = marks.steep || cotangents[i].steep;
    }
    const Arrays saved = recorded.subspan(cotangents.size());
    while (!pull_back(call, saved, cotangents, flows, marks, into)) {
    }
  }

  // Each member solves its differential equation from the first time to the last, with its own
  // steps.
  std::vector<Batched> batch(const Call& call, const Flags& batched,
                             std::int64_t size) const override {
    const LoopLayout layout(call.op, call.attributes);
    const auto is_flow = [](const Equation& equation) { return equation.op == Op::ode_flow; };
    if (layout.carries > 0 && std::ranges::any_of(layout.body.equations, is_flow) &&
        dependent_results(call.attributes, batched, Dependence::value)[0])
      return one_member_at_a_time(call, batched, size);
    return LoopRules::batch(call, batched, size);
  }

 private:
  // If the carries' cotangents turn out to need more than `marks`, it only raises those, and says
  // so.
  bool pull_back(const Call& call, Arrays saved, std::span<const Cotangent> cotangents,
                 const Flags& flows, Cotangent& marks, Adjoints& into) const {
    const LoopLayout layout(call.op, call.attributes);
    const std::size_t count = call.operands.size();
    Loop loop(layout.length, !layout.reverse);
    std::vector<Cotangent> seeds(cotangents.size());
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      if (i < layout.carries && flows[i]) {
        seeds[i] = marks.with(loop.carry(or_zeros(cotangents[i].value, call[i].shape())));
      } else if (i >= layout.carries && cotangents[i].value.has_value()) {
        seeds[i] = {loop.element(cotangents[i].value), without_last_step(cotangents[i].guard),
                    cotangents[i].steep};
      }
    }
    Leaves inputs{loop.position()};
    std::vector<Cotangent> totals(1 + count);
    for (std::size_t i = 0; i < count; ++i) {
      const bool constant = i >= layout.first_constant();
      inputs.push_back(constant ? call[i] : loop.element(i < layout.carries ? saved[i] : call[i]));
      if (constant && flows[i]) totals[1 + i] = {loop.carry(zeros(call[i].shape()))};
    }
    Leaves known(layout.body.types.size());
    for (std::size_t next = layout.carries; const ValueId id : parts_read(layout))
      known[id] = loop.element(saved[next++]);
    Tape::Records records;
    for (std::size_t next = 0;
         const Equation* equation : trajectories_in(call.attributes, into.wanted())) {
      for (const Array& rows : saved.subspan(next, 2 * equation->results.size()))
        records[equation].push_back(rows.has_value() ? loop.element(rows) : rows);
      next += 2 * equation->results.size();
    }
    const Flags active = joined(Flags{false}, records.empty() ? flows : into.wanted());
    const std::vector<Cotangent> pulled =
        Tape(layout.body, inputs, active, hazards_in_loop(call.op, call.attributes, into.hazards()),
             /*finite_outputs=*/false, std::move(known), std::move(records))
            .pull_back(seeds, totals);

    Leaves steps(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (!flows[i]) continue;
      const Cotangent& found = pulled[1 + i];
      if (i < layout.carries && (found.guard > marks.guard || (found.steep && !marks.steep))) {
        if (found.guard > marks.guard) marks.guard = Guard::always;
        marks.steep = marks.steep || found.steep;
        return false;
      }
      steps[i] = or_zeros(pulled[1 + i].value, inputs[1 + i].shape());
    }
    const std::size_t constants = count - layout.first_constant();
    const Leaves results = finish(
        loop, joined(part(steps, 0, layout.carries), part(steps, layout.first_constant(), count)),
        part(steps, layout.carries, layout.first_constant()));
    for (std::size_t i = 0; i < count; ++i) {
      const Cotangent& found = pulled[1 + i];
      if (i >= layout.carries && i < layout.first_constant()) {
        into.add(i, {results[constants + i], without_last_step(found.guard), found.steep});
      } else {
        into.add(i, {results[i < layout.carries ? i : i - layout.series],
                     found.guard == Guard::always ? found.guard : Guard::none, found.steep});
      }
    }
    return true;
  }
};

}  // namespace

const ControlPrimitive& scan_rules() {
  static const Scan rules;
  return rules;
}

}  // namespace tracery::detail::inline core
