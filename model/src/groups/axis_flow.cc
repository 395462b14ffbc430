#include "groups/axis_flow.h"

#include <algorithm>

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

// An axis survives if it has the same extent, and as many elements before it.
std::vector<int> reshaped(const std::vector<int>& axes, const Shape& from, const Shape& to) {
  std::vector<int> kept(to.size(), no_class);
  int next = 0;
  for (int axis = 0; axis < from.rank(); ++axis) {
    for (int other = next; other < to.rank(); ++other) {
      if (to[other] != from[axis] || to.first(other).elements() != from.first(axis).elements()) {
        continue;
      }
      kept[other] = axes[axis];
      next = other + 1;
      break;
    }
  }
  return kept;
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
  const Op op = equation.op;
  const std::vector<std::int64_t>& ints = equation.attributes.ints;
  const Shape& shape = program.types[equation.results[0]].shape;
  const auto shape_of = [&](std::size_t k) { return program.types[equation.operands[k]].shape; };
  const int rank = shape.rank();
  Flow out = mixed(in, rank);
  if (only_moves_elements(op)) out.data = in[0].data;
  // Passes on the axes that an operand has in common with the result, counted from the end.
  const auto align = [&](std::size_t k, std::int64_t but = -1) {
    const int added = rank - shape_of(k).rank();
    for (int axis = std::max(added, 0); axis < rank; ++axis) {
      if (axis != but && shape_of(k)[axis - added] == shape[axis]) {
        unite(out.axes[axis], in[k].axes[axis - added]);
      }
    }
  };

  if (op == Op::broadcast || op == Op::scatter_add || op == Op::add_slice) {
    align(0);
  } else if (op == Op::where || is_elementwise(op)) {
    for (std::size_t k = 0; k < in.size(); ++k) align(k);
  } else if (op == Op::reshape) {
    out.axes = reshaped(in[0].axes, shape_of(0), shape);
  } else if (op == Op::transpose) {
    for (int axis = 0; axis < rank; ++axis) out.axes[axis] = in[0].axes[ints[axis]];
  } else if (op == Op::slice || op == Op::concatenate) {
    for (std::size_t k = 0; k < in.size(); ++k) {
      align(k, ints[0]);
      add_class(out.ordered, in[k].axes[ints[0]]);
    }
  } else if (op == Op::cumsum) {
    align(0);
    add_class(out.ordered, in[0].axes.back());
  } else if (op == Op::gather) {
    out.axes = joined(in[1].axes, std::span(in[0].axes).subspan(1));
    if (in[0].varies && in[1].data.has_value()) note_pick(in[0], shape_of(0)[0], in[1].data);
  } else if (op == Op::reduce_sum || op == Op::reduce_max || op == Op::reduce_min) {
    out.axes.clear();
    for (int axis = 0; axis < shape_of(0).rank(); ++axis) {
      const bool is_reduced = std::ranges::count(ints, axis) > 0;
      if (is_reduced) add_class(out.pooled, in[0].axes[axis]);
      if (!is_reduced || shape_of(0).rank() == rank) {
        out.axes.push_back(is_reduced ? no_class : in[0].axes[axis]);
      }
    }
  } else if (op == Op::matmul) {
    align(0, rank - 1);
    align(1, rank - 2);
    add_class(out.pooled, in[0].axes.back());
    add_class(out.pooled, in[1].axes[in[1].axes.size() - 2]);
  } else {
    for (const Flow& operand : in) {
      for (const int axis_class : operand.axes) add_class(out.pooled, axis_class);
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
  const std::size_t middle = 1 + attributes.ints[0];
  Flows out = follow(*attributes.programs[0], part(in, 1, middle));
  const Flows other = follow(*attributes.programs[1], part(in, middle, in.size()));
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
