#include "groups/axis_flow.h"

#include <algorithm>

#include "core/axes.h"
#include "core/control.h"
#include "core/internal_ops.h"

namespace tracery::detail::inline model {
namespace {

constexpr int no_class = AxisFlow::no_class;

void add_class(std::vector<int>& classes, int axis_class) {
  const auto place = std::ranges::lower_bound(classes, axis_class);
  if (axis_class != no_class && (place == classes.end() || *place != axis_class)) {
    classes.insert(place, axis_class);
  }
}

bool only_moves_elements(Op op) {
  return op == Op::check_index || op == Op::convert || op == Op::relabel || op == Op::gather ||
         op == Op::slice || op == Op::reshape || op == Op::transpose || op == Op::broadcast;
}

}  // namespace

AxisFlow::AxisFlow(const Closure& closure, std::span<const std::size_t> named) {
  const Program& program = *closure.program;
  const std::size_t arguments = program.inputs.size() - closure.captures.size();
  Flows inputs;
  for (const ValueId id : program.inputs) {
    Flow flow = mixed({}, program.types[id].shape.rank());
    flow.varies = inputs.size() < arguments;
    if (!flow.varies) flow.data = closure.captures[inputs.size() - arguments];
    name_axes(flow);
    inputs.push_back(std::move(flow));
  }
  Flags is_named(program.types.size());
  for (const std::size_t output : named) is_named[program.outputs[output]] = true;
  outputs_ = follow(program, inputs, is_named);

  for (std::size_t i = 0; i < picks_.size(); ++i) {
    Pick& pick = picks_[i];
    pick.axis_class = root(pick.axis_class);
    const auto is_its_own = [&](int other) { return root(other) == pick.axis_class; };
    pick.is_ordered = std::ranges::any_of(sources_[i].ordered, is_its_own);
    pick.is_pooled = std::ranges::any_of(sources_[i].pooled, is_its_own);
  }
}

AxisFlow::Flows AxisFlow::follow(const Program& program, const Flows& inputs, const Flags& named) {
  Flows values(program.types.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) values[program.inputs[i]] = inputs[i];
  for (const Equation& equation : program.equations) {
    const Flows in = pick(values, equation.operands);
    Flows out = equation.op == Op::scan   ? through_scan(equation, in)
                : equation.op == Op::cond ? through_cond(equation, in)
                                          : Flows();
    for (std::size_t i = 0; i < equation.results.size(); ++i) {
      const ValueId id = equation.results[i];
      values[id] = !out.empty()              ? std::move(out[i])
                   : is_control(equation.op) ? mixed(in, program.types[id].shape.rank())
                                             : through_op(program, equation, in);
      if (!named.empty() && named[id]) name_axes(values[id]);
    }
  }
  return pick(values, program.outputs);
}

AxisFlow::Flow AxisFlow::through_op(const Program& program, const Equation& equation,
                                    const Flows& in) {
  const AxisRule rule = axis_rule(program, equation);
  const Shape& shape = program.types[equation.results[0]].shape;
  const auto shape_of = [&](std::size_t k) { return program.types[equation.operands[k]].shape; };
  Flow out = mixed(in, shape.rank());
  if (only_moves_elements(equation.op)) out.data = in[0].data;
  if (equation.op == Op::gather && in[0].varies && in[1].data.has_value()) {
    note_pick(in[0], shape_of(0)[0], in[1].data);
  }

  // What is added to an array takes its place in that array's axes.
  for (std::size_t k = 0; k < (rule.updates_first ? 1 : in.size()); ++k) {
    for (int axis = 0; axis < rule.operands[k].rank(); ++axis) {
      const std::int64_t index = rule.operands[k][axis];
      if (index == AxisRule::no_index) continue;
      const AxisRole role = rule.updates_first ? AxisRole::parallel : rule.roles[index];
      const int axis_class = in[k].axes[axis];
      if (role == AxisRole::ordered) add_class(out.ordered, axis_class);
      if (role == AxisRole::reduced || (role == AxisRole::mixed && !is_view(equation.op))) {
        add_class(out.pooled, axis_class);
      }
      // A running sum keeps each position's meaning, and a slice does not.
      if (role == AxisRole::parallel || equation.op == Op::cumsum) {
        unite(out.axes[rule.result_axis(index).value()], axis_class);
      }
    }
  }
  return out;
}

AxisFlow::Flows AxisFlow::through_scan(const Equation& equation, const Flows& in) {
  const LoopLayout layout(equation.op, equation.attributes);
  Flows inputs = joined(Flows(1), in);
  int steps = no_class;
  for (std::size_t i = layout.carries; i < layout.first_constant(); ++i) {
    std::vector<int>& axes = inputs[1 + i].axes;
    unite(steps, axes[0]);
    axes.erase(axes.begin());
  }
  Flows out = follow(layout.body, inputs);
  for (std::size_t i = 0; i < out.size(); ++i) {
    Flow flow = mixed(joined(in, Flows{out[i]}), 0);
    flow.axes = out[i].axes;
    if (i >= layout.carries) flow.axes.insert(flow.axes.begin(), steps);
    add_class(flow.ordered, steps);
    out[i] = std::move(flow);
  }
  return out;
}

AxisFlow::Flows AxisFlow::through_cond(const Equation& equation, const Flows& in) {
  const Attributes& attributes = equation.attributes;
  const std::size_t middle = 1 + attributes.as<attr::Cond>().true_inputs;
  Flows out = follow(*attributes.programs()[0], part(in, 1, middle));
  const Flows other = follow(*attributes.programs()[1], part(in, middle, in.size()));
  for (std::size_t i = 0; i < out.size(); ++i) {
    Flow flow = mixed({in[0], out[i], other[i]}, 0);
    flow.axes = out[i].axes;
    for (std::size_t axis = 0; axis < flow.axes.size(); ++axis) {
      unite(flow.axes[axis], other[i].axes[axis]);
    }
    out[i] = std::move(flow);
  }
  return out;
}

void AxisFlow::note_pick(const Flow& source, std::int64_t extent, const Array& indices) {
  picks_.push_back({indices, source.axes[0], extent, false, false});
  sources_.push_back(source);
}

// What a result has from its operands, whatever the op. Its axes have no class yet.
AxisFlow::Flow AxisFlow::mixed(const Flows& in, int rank) {
  Flow out{.axes = std::vector<int>(rank, no_class)};
  for (const Flow& operand : in) {
    out.varies = out.varies || operand.varies;
    for (const int axis_class : operand.ordered) add_class(out.ordered, axis_class);
    for (const int axis_class : operand.pooled) add_class(out.pooled, axis_class);
  }
  return out;
}

void AxisFlow::name_axes(Flow& flow) {
  for (int& axis_class : flow.axes) {
    if (!flow.varies || axis_class != no_class) continue;
    axis_class = static_cast<int>(parents_.size());
    parents_.push_back(axis_class);
  }
}

int AxisFlow::root(int axis_class) const {
  while (axis_class != no_class && parents_[axis_class] != axis_class) {
    axis_class = parents_[axis_class];
  }
  return axis_class;
}

void AxisFlow::unite(int& into, int other) {
  if (other == no_class) return;
  if (into == no_class) into = other;
  const int first = root(into);
  const int second = root(other);
  parents_[std::max(first, second)] = std::min(first, second);
}

}  // namespace tracery::detail::inline model
