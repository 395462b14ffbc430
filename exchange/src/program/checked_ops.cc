#include "program/checked_ops.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"

namespace tracery::detail::inline exchange {
namespace {

// Other libraries mix types more freely than our ops do.
Leaves promoted(const NormalCall& call) {
  const Op op = call.op;
  Leaves operands = call.operands;
  const bool adds = op == Op::reduce_sum || op == Op::cumsum;
  const bool takes_bits = info(op).family == OpFamily::random || op == Op::bits_to_normal;
  if (!adds && (!is_elementwise(op) || takes_bits)) return operands;

  const bool selects = op == Op::where || op == Op::patch;
  const bool keeps_flags = info(op).family == OpFamily::logic && op != Op::left_shift &&
                           op != Op::right_shift && op != Op::check_index;
  DType dtype = keeps_flags ? DType::boolean : DType::i64;
  if (!adds && row_kernel(op, DType::i64) == nullptr) dtype = DType::f64;
  for (const Array& x : operands) dtype = std::max(dtype, x.dtype());
  for (Array& x : std::span(operands).subspan(selects ? 1 : 0)) x = astype(x, dtype);
  return operands;
}

// The same indices, if they are known to be among the rows, or else checked as they come.
Array guarded(const Array& indices, std::int64_t rows) {
  if (const auto checked = operands_of(indices, Op::check_index)) {
    const std::optional<double> size = literal_value((*checked)[1]);
    if (size && *size <= static_cast<double>(rows)) return indices;
  }
  const Array checked = apply_op(Op::check_index, {indices, rows});
  return indices.is_concrete() ? indices : checked;  // so that equal indices stay one array
}

// A slice or add_slice whose start is known only as the program runs.
Array moving_window(const Call& call, const Array& start) {
  const auto window = call.get<attr::Window>();
  const Array indices = start + window.step * arange(window.count);
  if (call.op == Op::slice) return take(call[0], indices, window.axis);
  const Array base = moveaxis(call[0], window.axis, 0);
  return moveaxis(scatter_add(base, indices, moveaxis(call[1], window.axis, 0)), 0, window.axis);
}

// The public ops know what to do with empty and trivial axes.
Array reduced(const Call& call) {
  const Shape axes = call.get<attr::Reduction>().axes;
  const bool of_flags = call[0].dtype() == DType::boolean;
  const auto reduce = call.op == Op::reduce_sum   ? sum
                      : call.op == Op::reduce_max ? (of_flags ? any : max)
                                                  : (of_flags ? all : min);
  return reduce(call[0], axes, /*keepdims=*/true);
}

void check_order(const Array& order) {
  constexpr int highest = 100;
  if (order.is_concrete() && all(order >= 0 && order <= highest).item<bool>()) return;
  fail("it needs a constant order from 0 to ", highest);
}

Leaves staged_loop(const Call& call, const Body& body, std::int64_t longest_scan) {
  const LoopLayout layout(call.op, call.attributes);
  if (layout.length > longest_scan) fail("it cannot have ", layout.length, " steps");
  // A writer would have run it, and here it might never end.
  if (call.op != Op::scan && all_concrete(call.operands)) fail("it loops over constants alone");

  Loop loop(layout.length, layout.reverse);
  Leaves inputs{loop.position()};
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    inputs.push_back(i < layout.carries            ? loop.carry(call[i])
                     : i < layout.first_constant() ? loop.element(call[i])
                                                   : call[i]);
  }
  const Leaves outputs = body.run(inputs);
  const Arrays next = Arrays(outputs).first(layout.carries);
  return call.op == Op::scan ? loop.finish_scan(next, Arrays(outputs).subspan(layout.carries))
                             : loop.finish_while(next);
}

}  // namespace

Array apply_checked(const NormalCall& given, const Type& declared) {
  const Op op = given.op;
  if (op == Op::external) fail("a file cannot call a function by its address");
  if (op == Op::stop_gradient) return stop_gradient(given.operands[0]);
  if (op == Op::convert || op == Op::relabel) {
    return astype(given.operands[0], given.attributes.as<attr::Conversion>().dtype);
  }

  Leaves operands = promoted(given);
  Attributes attributes = given.attributes;
  const bool moves = given.symbolic_attribute.has_value();
  if (auto window = moves ? attributes.as<attr::Window>() : attr::Window(); window.step < 0) {
    // It is verified at the first place where it fits.
    window.start = window.axis >= 0 && window.axis < operands[0].rank()
                       ? operands[0].shape()[window.axis] - 1
                       : 0;
    attributes = window;
  }
  const Call call{op, operands, attributes};
  const Type type = verify(call)[0];
  if (type.shape.elements() != declared.shape.elements())
    fail("it gives ", type, ", not ", declared);

  if (type.shape.elements() == 0) return NewArray(type).array;
  if ((op == Op::add_slice || op == Op::scatter_add) && operands.back().size() == 0) return call[0];
  if (moves) return moving_window(call, given.symbolic_attribute);
  if (is_reduction(op)) return reduced(call);
  if (op == Op::transpose) return transpose(call[0], call.get<attr::Permutation>().axes);
  if (op == Op::polygamma) check_order(call[0]);
  if (op == Op::gather || op == Op::scatter_add || op == Op::replace_row)
    operands[1] = guarded(call[1], call[0].shape()[0]);
  return apply_op(call);
}

// Each body is staged anew, so that its own ops are checked as it runs.
Leaves apply_checked_control(const NormalCall& given, std::int64_t longest_scan) {
  const Call call{given.op, given.operands, given.attributes};
  verify(call);
  const std::vector<Body>& bodies = given.bodies;
  if (call.op == Op::cond) {
    const Arrays inputs = call.operands.subspan(1);
    const std::size_t split = call.get<attr::Cond>().true_inputs;
    return choose_branch(call[0], [&](bool side) {
      return side ? bodies[0].run(inputs.first(split)) : bodies[1].run(inputs.subspan(split));
    });
  }
  if (call.op == Op::custom_derivative) {
    const RuleLayout layout(call);
    const auto rule = [&](Arrays arguments, const Array& value, Arrays seeds) {
      Leaves operands = given.operands;
      std::ranges::copy(arguments, operands.begin() + RuleLayout::first_argument);
      return bodies[0].run(layout.inputs(operands, value, Leaves(seeds.begin(), seeds.end())));
    };
    return {with_derivative(call[0],
                            call.operands.subspan(RuleLayout::first_argument, layout.arguments),
                            {layout.is_pullback, rule}, call[1])};
  }
  if (call.op != Op::ode_flow) return staged_loop(call, bodies[0], longest_scan);
  const auto system = [&](const Array& clock, const Array& state) {
    return bodies[0].run(joined(Leaves{clock, state}, call.operands.subspan(2)));
  };
  return ode_flow(system, call[0], call[1], ode_options(call.attributes));
}

}  // namespace tracery::detail::inline exchange
