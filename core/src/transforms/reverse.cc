#include "transforms/reverse.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/interpreter.h"
#include "core/program.h"
#include "core/staging.h"
#include "transforms/forward.h"

namespace tracery::detail::inline core {
namespace {

// `base + rows`, if `rows` is zero but for a few that were added one by one; or else no value. This
// keeps a loop that reads single rows from going over the whole array in each step of its way back.
Array with_rows_added(const Array& base, const Array& rows, int most = 16) {
  const std::optional<Leaves> added = operands_of(rows, Op::scatter_add);
  if (!added || (*added)[1].size() != 1 || (*added)[1].is_concrete() || most == 0) return {};
  const Array earlier =
      literal_value((*added)[0]) == 0 ? base : with_rows_added(base, (*added)[0], most - 1);
  return earlier.has_value() ? apply_op(Op::scatter_add, {earlier, (*added)[1], (*added)[2]})
                             : earlier;
}

Array sum_of(const Array& a, const Array& b) {
  Array sum = a.shape() == b.shape() ? with_rows_added(b, a) : Array();
  if (!sum.has_value() && a.shape() == b.shape()) sum = with_rows_added(a, b);
  return sum.has_value() ? sum : a + b;
}

void accumulate(Cotangent& total, const Cotangent& term) {
  total.value = total.value.has_value() ? sum_of(total.value, term.value) : term.value;
  total.guard = std::max(total.guard, term.guard);
  total.steep = total.steep || term.steep;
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

Closure with_gradient(const Closure& scalar) {
  const std::vector<Type> types = argument_types(scalar);
  return stage_function(types, [&](Arrays arguments) {
    const Tape tape(*scalar.program, joined(arguments, scalar.captures),
                    joined(Flags(types.size(), true), Flags(scalar.captures.size())));
    const std::vector<Cotangent> slopes = tape.pull_back(std::vector{Cotangent{1.0}});
    Leaves outputs = tape.outputs();
    for (std::size_t i = 0; i < types.size(); ++i) {
      outputs.push_back(or_zeros(slopes[i].value, types[i].shape));
    }
    return outputs;
  });
}

SplitGradient split_gradient(const Closure& function) {
  const std::vector<Type> types = argument_types(function);
  Flags active(function.program->inputs.size());
  active[0] = true;
  Closure pullback;
  std::vector<Type> given;
  const Closure forward = stage_function(types, [&](Arrays arguments) {
    const Leaves inputs = joined(arguments, function.captures);
    const Tape tape(*function.program, inputs, active,
                    hazards_of(inputs, Flags(types.size(), true)), /*finite_outputs=*/true);
    Leaves results = tape.outputs();
    for (const Array& result : std::span(results).subspan(1)) given.push_back(type_of(result));
    // What does not depend on the cotangents leaves the inner stage, which captures it.
    pullback = stage_function(given, [&](Arrays cotangents) {
      std::vector<Cotangent> seeds{{1.0}};
      for (const Array& cotangent : cotangents) seeds.push_back({cotangent});
      return Leaves{or_zeros(tape.pull_back(seeds)[0].value, types[0].shape)};
    });
    for (const Array& capture : pullback.captures) {
      if (capture.is_concrete()) continue;
      results.push_back(capture);
      given.push_back(type_of(capture));
    }
    return results;
  });
  return {forward, stage_function(given, [&](Arrays arguments) {
            Leaves inputs = part(arguments, 0, function.program->outputs.size() - 1);
            auto next = arguments.begin() + std::ssize(inputs);
            for (const Array& capture : pullback.captures)
              inputs.push_back(capture.is_concrete() ? capture : *next++);
            return run(*pullback.program, inputs);
          })};
}

Array or_zeros(const Array& x, const Shape& shape) { return x.has_value() ? x : zeros(shape); }

Cotangent Cotangent::against(const Array& factor) const {
  if ((guard == Guard::none && !steep) || value.is_concrete() || !factor.is_concrete())
    return *this;
  return {value, guard == Guard::none || all(isfinite(factor)).item<bool>() ? Guard::none : guard,
          steep && hazards_of(factor).zero};
}

Cotangent Cotangent::times(const Array& factor) const {
  const Cotangent needs = against(factor);
  const bool guarded = needs.guard == Guard::always ||
                       (needs.guard == Guard::last_step && Stage::innermost()->owns(factor));
  if (!needs.steep) return with(guarded ? guarded_multiply(value, factor) : value * factor);
  // Selecting a plain zero instead would lose the second derivative there.
  const Array product = guarded_multiply(factor, value);
  return with(guarded ? where(value == 0.0, guarded_multiply(value, factor), product) : product);
}

bool Adjoints::wants(std::size_t operand) const {
  return tape_.active_[equation_.operands[operand]];
}

Flags Adjoints::wanted() const { return pick(tape_.active_, equation_.operands); }

std::vector<Hazards> Adjoints::hazards() const {
  return pick(tape_.hazards_.all(), equation_.operands);
}

Cotangent Adjoints::marked(std::size_t operand, Cotangent term) const {
  if (is_control(equation_.op)) return term;
  const HazardMap& hazards = tape_.hazards_;
  const std::size_t other = equation_.operands.size() - 1 - operand;
  const bool is_product = equation_.op == Op::multiply || equation_.op == Op::guarded_multiply;
  // A guard has already stopped the zero that comes back to a pole.
  term.steep = term.steep || sweep_.totals[equation_.results[0]].steep ||
               hazards.is_steep(equation_, operand) ||
               (hazards.has_pole(equation_) && term.guard != Guard::always) ||
               (is_product && wants(other) && hazards.is_absorbed(equation_.operands[other]));
  if (hazards.overflows(equation_, operand) ||
      hazards.is_flattened(equation_, operand, wants(other))) {
    term.guard = Guard::always;
  }
  return term;
}

void Adjoints::add(std::size_t operand, const Cotangent& term) {
  if (!wants(operand) || !term.value.has_value()) return;
  const ValueId id = equation_.operands[operand];
  const Cotangent summed =
      marked(operand, term.with(sum_to(term.value, tape_.program_.types[id].shape)));
  accumulate(sweep_.totals[id], summed);
  if (equation_.op == Op::eigh) sweep_.sources.emplace_back(id, summed);
}

Array Adjoints::total(std::size_t operand) const {
  const ValueId id = equation_.operands[operand];
  return or_zeros(sweep_.totals[id].value, tape_.program_.types[id].shape);
}

void Adjoints::set_total(std::size_t operand, const Cotangent& total) {
  Cotangent& running = sweep_.totals[equation_.operands[operand]];
  running.value = {};
  accumulate(running, total);
}

// Differentiates the way back through all that follows from the result. What later
// eigendecompositions passed back is held fixed, or a chain of them would take exponential work.
Array Adjoints::cotangent_change(const Array& direction) const {
  const Program& program = tape_.program_;
  const ValueId result = equation_.results[0];
  Program rest{program.types, {result}, {}, {}};
  Flags follows(program.types.size());
  follows[result] = true;
  for (const Equation& equation : program.equations) {
    if (equation.op == Op::eigh || !any_of(pick(follows, equation.operands))) continue;
    for (const ValueId id : equation.operands) {
      if (!follows[id] && std::ranges::count(rest.inputs, id) == 0) rest.inputs.push_back(id);
    }
    for (const ValueId id : equation.results) follows[id] = true;
    rest.equations.push_back(equation);
  }
  std::vector<Cotangent> seeds;
  for (const auto& [id, seed] : sweep_.sources) {
    if (!follows[id]) continue;
    rest.outputs.push_back(id);
    seeds.push_back({seed.value, without_last_step(seed.guard), seed.steep});
  }
  const Closure back = stage_function({&program.types[result], 1}, [&](Arrays moved) {
    Leaves inputs = pick(tape_.values_, rest.inputs);
    inputs[0] = moved[0];
    const Tape tape(rest, inputs, joined(Flags{true}, Flags(inputs.size() - 1)),
                    pick(tape_.hazards_.all(), rest.inputs));
    return Leaves{or_zeros(tape.pull_back(seeds)[0].value, direction.shape())};
  });
  const Leaves inputs = joined(Leaves{tape_.values_[result]}, back.captures);
  return or_zeros(run_jvp(*back.program, inputs, {&direction, 1}).second[0], direction.shape());
}

Tape::Tape(const Program& program, Arrays inputs, const Flags& active_inputs)
    : Tape(program, inputs, active_inputs, hazards_of(inputs, active_inputs), true) {}

Tape::Tape(const Program& program, Arrays inputs, const Flags& active_inputs,
           std::span<const Hazards> input_hazards, bool finite_outputs, Leaves known,
           Records records)
    : program_(program),
      active_(dependent_values(program, active_inputs, Dependence::derivative)),
      hazards_(program, input_hazards, finite_outputs),
      values_(std::move(known)),
      recorded_(std::move(records)) {
  values_.resize(program.types.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) values_[program.inputs[i]] = inputs[i];
  for (const Equation& equation : program.equations) {
    if (!is_control(equation.op) && values_[equation.results[0]].has_value()) continue;
    const OriginScope origin(equation.origin);
    const Leaves operands = pick(values_, equation.operands);
    const Call call{equation.op, operands, equation.attributes};
    if (!is_control(call.op)) {
      values_[equation.results[0]] = apply_op(call);
    } else if (const auto given = recorded_.find(&equation); given != recorded_.end()) {
      assign(values_, equation.results, given->second);
    } else if (any_of(pick(active_, equation.results))) {
      assign(values_, equation.results,
             recorded_[&equation] =
                 control_rules(call.op).record(call, pick(active_, equation.operands)));
    } else {
      assign(values_, equation.results, apply_control(call));
    }
  }
}

std::vector<Cotangent> Tape::pull_back(std::span<const Cotangent> outputs,
                                       std::span<const Cotangent> totals) const {
  Sweep sweep{environment(program_, totals)};
  std::vector<Cotangent>& running = sweep.totals;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const ValueId id = program_.outputs[i];
    if (!active_[id] || !outputs[i].value.has_value()) continue;
    accumulate(running[id], outputs[i]);
    sweep.sources.emplace_back(id, outputs[i]);
  }
  for (auto equation = program_.equations.rbegin(); equation != program_.equations.rend();
       ++equation) {
    // The outputs do not change with an infinite value that they survive, so its cotangent is zero.
    for (const ValueId id : equation->results) {
      if (running[id].value.has_value() && hazards_.is_absorbed(id))
        running[id].guard = Guard::always;
    }
    const std::vector<Cotangent> cotangents = pick(running, equation->results);
    if (std::ranges::none_of(cotangents, [](const Cotangent& c) { return c.value.has_value(); })) {
      continue;
    }
    const OriginScope origin(equation->origin);
    const Leaves operands = pick(values_, equation->operands);
    const Call call{equation->op, operands, equation->attributes};
    Adjoints adjoints(*this, *equation, sweep);
    if (is_control(call.op)) {
      control_rules(call.op).vjp(call, recorded_.at(&*equation), cotangents, adjoints);
    } else {
      rules(call.op).vjp(call, values_[equation->results[0]], cotangents[0], adjoints);
    }
    for (const ValueId id : equation->results) running[id] = {};
  }
  return pick(running, program_.inputs);
}

}  // namespace tracery::detail::inline core
