// Lowers the steps of a program: views cost nothing, and control flow keeps its structure.
#include "loops/lowering.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>
#include "core/control.h"
#include "core/interpreter.h"
#include "core/op_traits.h"
#include "loops/scope.h"

namespace tracery::detail::inline compiler {
namespace {

using Views = std::vector<View>;

// Writes the last outputs to `destinations`, and returns where the others are.
Views lower_program(LoopBuilder& builder, const Program& program, const Views& inputs,
                    const Views& destinations);

Views shared_operands(const LoweringScope& scope, const Equation& equation) {
  Views views;
  for (const ValueId id : equation.operands) views.push_back(scope.views[id].shared());
  return views;
}

View lower_view(LoweringScope& scope, const Equation& equation) {
  View view = scope.views[equation.operands[0]].shared();
  const Type& type = scope.program.types[equation.results[0]];
  if (view.buffer < 0) return View::constant(type, view.bits);
  auto addressing = address_view(equation.op, equation.attributes, view.type.shape, view.strides);
  if (!addressing) {
    view = scope.builder.packed(view);
    addressing = Addressing{row_major_strides(type.shape)};
  }
  return {type, view.buffer, view.start.plus({addressing->offset}, 1), addressing->strides};
}

View lower_concatenate(LoweringScope& scope, const Equation& equation) {
  View whole = scope.place(equation.results[0]);
  const int axis = equation.attributes.as<attr::Join>().axis;
  View window = whole;
  for (const View& part : shared_operands(scope, equation)) {
    window.type = part.type;
    scope.builder.copy(part, window);
    window.start.offset += part.type.shape[axis] * whole.strides[axis];
  }
  return whole;
}

View lower_routine(LoweringScope& scope, const Equation& equation, const RoutinePlan& plan) {
  Views arrays;
  for (const View& operand : shared_operands(scope, equation)) {
    arrays.push_back(scope.builder.packed(operand));
  }
  arrays.push_back(scope.place(equation.results[0]));
  scope.builder.call(equation, plan, arrays);
  return arrays.back();
}

// Moves the next carries into the state. One that still reads the state goes by way of a copy.
void advance(LoopBuilder& builder, Views next, const Views& state) {
  for (std::size_t i = 0; i < state.size(); ++i) {
    const bool reads_state = std::ranges::find(state, next[i].buffer, &View::buffer) != state.end();
    if (!reads_state || next[i].same_place(state[i])) continue;
    const View saved = builder.allocate(next[i].type);
    builder.copy(next[i], saved);
    next[i] = saved;
  }
  for (std::size_t i = 0; i < state.size(); ++i) builder.copy(next[i], state[i]);
}

Views lower_loop(LoweringScope& scope, const Equation& equation) {
  LoopBuilder& builder = scope.builder;
  const LoopLayout layout(equation.op, equation.attributes);
  const Views operands = shared_operands(scope, equation);
  Views state;
  Views stacks;
  for (std::size_t i = 0; i < layout.carries; ++i) {
    // An array that passes through an inner loop is then not copied for each step of the outer one.
    const std::optional<View> own = scope.reusable(equation.operands[i]);
    state.push_back(own ? *own : builder.allocate(operands[i].type));
    builder.copy(operands[i], state[i]);
  }
  for (std::size_t i = layout.carries; i < equation.results.size(); ++i) {
    stacks.push_back(scope.place(equation.results[i]));
  }
  const bool is_scan = equation.op == Op::scan;
  builder.loop(
      is_scan ? layout.length : std::numeric_limits<std::int64_t>::max(), [&](Register step) {
        if (!is_scan) builder.leave_unless(builder.load(state[0], state[0].start));
        if (layout.reverse) {
          step = builder.apply(Op::subtract, DType::i64,
                               {builder.constant(DType::i64, layout.length - 1), step});
        }
        const Index position{0, {{step, 1}}};
        Views inputs = joined(Views{builder.allocate({DType::i64, {}})}, state);
        builder.store(inputs[0], {}, step);
        for (std::size_t i = layout.carries; i < operands.size(); ++i) {
          inputs.push_back(i < layout.first_constant() ? operands[i].row(position) : operands[i]);
        }
        Views rows;
        for (const View& stack : stacks) rows.push_back(stack.row(position));
        advance(builder, lower_program(builder, layout.body, inputs, rows), state);
      });
  return joined(state, stacks);
}

Views lower_cond(LoweringScope& scope, const Equation& equation) {
  const Views operands = shared_operands(scope, equation);
  const std::size_t split = 1 + equation.attributes.as<attr::Cond>().true_inputs;
  Views results;
  for (const ValueId id : equation.results) results.push_back(scope.place(id));
  scope.builder.branch(scope.builder.load(operands[0], operands[0].start), [&](bool side) {
    lower_program(scope.builder, *equation.attributes.programs()[side ? 0 : 1],
                  side ? part(operands, 1, split) : part(operands, split, operands.size()),
                  results);
  });
  return results;
}

Views lower_equation(LoweringScope& scope, const Equation& equation) {
  scope.builder.attribute_to(equation);
  switch (equation.op) {
    case Op::literal:
      return {View::constant(scope.program.types[equation.results[0]],
                             equation.attributes.as<attr::Literal>().bits)};
    case Op::concatenate:
      return {lower_concatenate(scope, equation)};
    case Op::scan:
    case Op::while_loop:
      return lower_loop(scope, equation);
    case Op::cond:
      return lower_cond(scope, equation);
    default:
      if (const auto plan = plan_routine(equation.op, equation.attributes,
                                         pick(scope.program.types, equation.operands))) {
        return {lower_routine(scope, equation, *plan)};
      }
      if (!is_view(equation.op)) fail("jit: the op ", info(equation.op).name, " has no lowering");
      return {lower_view(scope, equation)};
  }
}

// What is only reshaped or concatenated on its way to a destination is made there at once.
void pass_destinations_back(LoweringScope& scope) {
  for (const Equation& equation : scope.program.equations | std::views::reverse) {
    if (equation.op != Op::reshape && equation.op != Op::concatenate) continue;
    std::optional<View> window = scope.destinations[equation.results[0]];
    if (!window) continue;
    if (equation.op == Op::concatenate &&
        window->type.shape.first(equation.attributes.as<attr::Join>().axis).elements() != 1) {
      continue;
    }
    for (const ValueId id : equation.operands) {
      window->type = scope.program.types[id];
      window->strides = row_major_strides(window->type.shape);
      if (!scope.destinations[id]) scope.destinations[id] = window;
      window->start.offset += window->type.shape.elements();
    }
  }
}

Views lower_program(LoopBuilder& builder, const Program& program, const Views& inputs,
                    const Views& destinations) {
  LoweringScope scope(builder, program);
  assign(scope.views, program.inputs, inputs);
  const std::size_t kept = program.outputs.size() - destinations.size();
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    // A scalar that is used again stays in its register. Memory at an open offset would be read
    // back.
    const ValueId id = program.outputs[kept + i];
    if (program.types[id].shape.elements() > 1) scope.destinations[id] = destinations[i].shared();
  }
  pass_destinations_back(scope);
  for (const Step& step : fuse(program)) {
    if (step.shape) {
      lower_kernel(scope, step);
    } else {
      assign(scope.views, step.equations[0]->results, lower_equation(scope, *step.equations[0]));
    }
    for (const Equation* equation : step.equations) scope.note_done(*equation);
  }
  for (std::size_t i = 0; i < destinations.size(); ++i) {
    builder.copy(scope.views[program.outputs[kept + i]], destinations[i]);
  }
  return pick(scope.views, part(program.outputs, 0, kept));
}

}  // namespace

LoweringScope::LoweringScope(LoopBuilder& builder, const Program& program)
    : builder(builder),
      program(program),
      views(program.types.size()),
      destinations(program.types.size()),
      uses(count_uses(program)),
      owners(owners_of(program)),
      reads_left(uses) {
  for (ValueId id = 0; id < std::ssize(owners); ++id) {
    if (owners[id] != id) reads_left[owners[id]] += uses[id];
  }
}

void LoweringScope::note_done(const Equation& equation) {
  for (const ValueId id : equation.operands) --reads_left[owners[id]];
}

std::optional<View> LoweringScope::reusable(ValueId id) const {
  const View& owner = views[owners[id]];
  View view = views[id];
  view.owned = owner.owned && reads_left[owners[id]] == 1 && view.buffer == owner.buffer &&
               view.type.shape.elements() == owner.type.shape.elements() &&
               is_row_major(view.type.shape, view.strides);
  return view.owned ? std::optional(view) : std::nullopt;
}

View LoweringScope::place(ValueId id) {
  return destinations[id] ? *destinations[id] : builder.allocate(program.types[id]);
}

LoopProgram lower(const Program& program, Switches switches) {
  LoopBuilder builder(switches);
  const auto externals = [&](Buffer::Kind kind, const std::vector<ValueId>& ids) {
    Views views;
    for (const ValueId id : ids) {
      views.push_back(builder.external(kind, std::ssize(views), program.types[id]));
    }
    return views;
  };
  const Views inputs = externals(Buffer::Kind::input, program.inputs);
  lower_program(builder, program, inputs, externals(Buffer::Kind::output, program.outputs));
  return builder.finish();
}

}  // namespace tracery::detail::inline compiler
