// Each element of the input gets a positive mark, and every other element the highest mark that
// reaches it. With rising marks and then falling ones, that finds the last source and the first.
#include "enumerate/element_reach.h"

#include <tracery/core/ops.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/axes.h"
#include "core/control.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "core/op_traits.h"
#include "core/program.h"
#include "enumerate/repeats.h"

namespace tracery::detail::inline model {
namespace {

// An array without a value has no marks.
Array higher(const Array& a, const Array& b) {
  if (!a.has_value() || !b.has_value()) return a.has_value() ? a : b;
  return apply_compactly({Op::maximum, Leaves{a, b}, {}});
}

Array highest(const Array& marks, const Axes& axes = {}, bool keepdims = false) {
  return marks.has_value() ? max(compact(marks), axes, keepdims) : Array();
}

Array or_unmarked(const Array& marks, const Shape& shape) {
  return marks.has_value() ? marks : zeros(shape, DType::i64);
}

Array with_last_ones(const Array& marks, int rank) {
  return reshape(marks, marks.shape() + Shape().padded(rank - marks.rank()));
}

// An operand's marks keep their places on its parallel axes, and spread over all others.
Array carried(const Array& marks, const AxisRule& rule, const Shape& indices) {
  const Array distinct = compact(marks);
  Shape spread;
  Shape shape = Shape().padded(rule.result.rank());
  for (int axis = 0; axis < indices.rank(); ++axis) {
    const std::optional<int> to = rule.result_axis(indices[axis]);
    if (to && rule.roles[indices[axis]] == AxisRole::parallel) {
      shape[*to] = distinct.shape()[axis];
    } else {
      spread.push_back(axis);
    }
  }
  return reshape(highest(distinct, spread), shape);
}

class Marker {
 public:
  // The inputs that are concrete tell what is indexed. Others may have no value.
  Marker(const Program& program, Arrays inputs)
      : program_(program),
        values_(environment(program, inputs)),
        makers_(program.types.size()),
        ranges_(program.types.size()) {
    for (const Equation& equation : program.equations) {
      for (const ValueId id : equation.results) makers_[id] = &equation;
    }
  }

  Leaves outputs(Arrays input_marks) const {
    Leaves marks = environment(program_, input_marks);
    for (const Equation& equation : program_.equations) {
      const Leaves operands = pick(marks, equation.operands);
      if (!any_of(having_values(operands))) continue;
      const Leaves found = is_control(equation.op) ? of_control(equation, operands)
                                                   : Leaves{of_op(equation, operands)};
      for (std::size_t i = 0; i < found.size(); ++i) {
        const Shape& shape = shape_of(equation.results[i]);
        if (!found[i].has_value() || shape.elements() == 0) continue;
        marks[equation.results[i]] = broadcast_to(found[i], shape);
      }
    }
    return pick(marks, program_.outputs);
  }

 private:
  struct Range {
    Array low, high;
  };

  const Shape& shape_of(ValueId id) const { return program_.types[id].shape; }

  // What is known of an integer array's elements, as reals, which may be infinite.
  const Range& range_of(ValueId id) const {
    if (!ranges_[id].low.has_value()) ranges_[id] = find_range(id);
    return ranges_[id];
  }

  Range find_range(ValueId id) const {
    if (values_[id].has_value() && values_[id].is_concrete())
      return {as_real(values_[id]), as_real(values_[id])};
    Range any_number{broadcast_to(-INFINITY, shape_of(id)), broadcast_to(INFINITY, shape_of(id))};
    if (makers_[id] == nullptr) return any_number;
    const Equation& maker = *makers_[id];
    const Op op = maker.op;
    if (op == Op::literal) {
      const Array number = as_real(apply_op({op, {}, maker.attributes}));
      return {number, number};
    }
    if (op == Op::check_index) {
      const auto [low, high] = range_of(maker.operands[0]);
      const Array last = range_of(maker.operands[1]).high - 1;
      const Array is_inside = low >= 0 && high <= last;
      return {where(is_inside, low, 0.0), where(is_inside, high, last)};
    }
    const bool keeps_order = op == Op::add || op == Op::multiply || op == Op::maximum ||
                             op == Op::minimum || op == Op::concatenate || is_view(op);
    if (!keeps_order) return any_number;
    Leaves lows;
    Leaves highs;
    for (const ValueId operand : maker.operands) {
      const auto [low, high] = range_of(operand);
      if (op == Op::multiply && !all(low >= 0 && isfinite(high)).item<bool>()) return any_number;
      lows.push_back(low);
      highs.push_back(high);
    }
    return {apply_op({op, lows, maker.attributes}), apply_op({op, highs, maker.attributes})};
  }

  Array of_op(const Equation& equation, Leaves marks) const {
    const Op op = equation.op;
    if (op == Op::gather) return of_gather(equation, marks[0], marks[1]);
    if (op == Op::scatter_add) return higher(marks[0], of_scatter(equation, marks[1], marks[2]));
    if (!is_view(op) && op != Op::concatenate && op != Op::add_slice) {
      const AxisRule rule = axis_rule(program_, equation);
      Array found;
      for (std::size_t k = 0; k < marks.size(); ++k) {
        if (marks[k].has_value()) found = higher(found, carried(marks[k], rule, rule.operands[k]));
      }
      return found;
    }
    // These move elements, and so can move the marks.
    for (std::size_t i = 0; i < marks.size(); ++i) {
      marks[i] = or_unmarked(marks[i], shape_of(equation.operands[i]));
    }
    if (op != Op::add_slice) return apply_compactly({op, marks, equation.attributes});
    return higher(marks[0], apply_op(op, {zeros_like(marks[0]), marks[1]}, equation.attributes));
  }

  Array of_gather(const Equation& equation, const Array& table, const Array& indices) const {
    const int rank = shape_of(equation.results[0]).rank();
    Array found = indices.has_value() ? with_last_ones(compact(indices), rank) : Array();
    if (!table.has_value() || shape_of(equation.operands[1]).elements() == 0) return found;
    const std::int64_t rows = table.shape()[0];
    const Array low = maximum(range_of(equation.operands[1]).low, 0);
    const Array high = minimum(range_of(equation.operands[1]).high, rows - 1);
    const double width = max(high - low).item() + 1;
    if (width >= rows) return higher(found, highest(table, 0));
    for (std::int64_t offset = 0; offset < width; ++offset) {
      found = higher(found, take(table, astype(minimum(low + offset, high), DType::i64)));
    }
    return found;
  }

  Array of_scatter(const Equation& equation, const Array& indices, const Array& updates) const {
    const auto [low, high] = range_of(equation.operands[1]);
    if (!all(low == high).item<bool>()) {
      return higher(highest(indices), highest(updates));
    }
    if (!updates.has_value()) return {};
    const Shape& shape = shape_of(equation.results[0]);
    const std::int64_t width = shape.drop_first(1).elements();
    std::vector<std::int64_t> marks(shape.elements());
    const std::int64_t* update = updates.integers().data();
    const Array rows = astype(low, DType::i64);
    for (const std::int64_t row : rows.integers()) {
      for (std::int64_t at = row * width; at < (row + 1) * width; ++at) {
        marks[at] = std::max(marks[at], *update++);
      }
    }
    return {std::move(marks), shape};
  }

  static Array highest_of_all(const Leaves& marks) {
    Array whole;
    for (const Array& each : marks) whole = higher(whole, highest(each));
    return whole;
  }

  Leaves of_control(const Equation& equation, const Leaves& marks) const {
    if (equation.op == Op::scan) return of_scan(equation, marks);
    if (equation.op != Op::cond) return {equation.results.size(), highest_of_all(marks)};
    Leaves found(equation.results.size(), marks[0]);
    const Leaves operands = pick(values_, equation.operands);
    std::size_t begin = 1;
    for (const auto& branch : equation.attributes.programs()) {
      const std::size_t end = begin + branch->inputs.size();
      const Leaves own =
          Marker(*branch, part(operands, begin, end)).outputs(part(marks, begin, end));
      std::ranges::transform(found, own, found.begin(), higher);
      begin = end;
    }
    return found;
  }

  // Any step may see any row, and what any earlier step has left in the carry.
  Leaves of_scan(const Equation& equation, const Leaves& marks) const {
    const LoopLayout layout(equation.op, equation.attributes);
    Leaves known = joined(Leaves(1), pick(values_, equation.operands));
    std::fill_n(known.begin(), 1 + layout.first_constant(), Array());
    const Marker body(layout.body, known);
    Leaves inputs = joined(Leaves(1), marks);
    for (std::size_t i = 1 + layout.carries; i <= layout.first_constant(); ++i) {
      if (!inputs[i].has_value()) continue;
      inputs[i] = broadcast_to(highest(inputs[i], 0), inputs[i].shape().drop_first(1));
    }
    while (true) {
      Leaves found = body.outputs(inputs);
      bool is_settled = true;
      for (std::size_t i = 0; i < layout.carries; ++i) {
        if (!found[i].has_value()) continue;
        Array& carry = inputs[1 + i];
        is_settled = is_settled && carry.has_value() && all(found[i] <= carry).item<bool>();
        carry = higher(carry, found[i]);
      }
      if (is_settled) return found;
    }
  }

  const Program& program_;
  Leaves values_;
  std::vector<const Equation*> makers_;
  mutable std::vector<Range> ranges_;
};

}  // namespace

std::vector<std::vector<std::int64_t>> reaching_elements(const Closure& closure,
                                                         std::size_t input) {
  const Program& program = *closure.program;
  std::vector<std::vector<std::int64_t>> found(program.outputs.size());
  const Shape& shape = program.types[program.inputs[input]].shape;
  const std::int64_t size = shape.elements();
  if (size == 0) return found;

  const Marker marker(
      program, joined(Leaves(program.inputs.size() - closure.captures.size()), closure.captures));
  Leaves marks(program.inputs.size());
  marks[input] = reshape(arange(size) + 1, shape);
  const Leaves rising = marker.outputs(marks);
  marks[input] = size + 1 - marks[input];
  const Leaves falling = marker.outputs(marks);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!rising[i].has_value()) continue;
    const Array elements = where(rising[i] == 0 || rising[i] + falling[i] == size + 1,
                                 rising[i] - 1, several_elements);
    found[i].assign(elements.integers().begin(), elements.integers().end());
  }
  return found;
}

}  // namespace tracery::detail::inline model
