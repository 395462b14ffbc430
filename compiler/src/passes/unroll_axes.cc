// Writes out short axes, such as a mixture's components or a small state. Sums over them become
// elementwise ops, so that one vector loop runs along the long axis, and small arrays are scalars.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/control.h"
#include "core/internal_ops.h"
#include "core/interpreter.h"
#include "core/op_traits.h"
#include "passes/passes.h"
#include "passes/pieces.h"
#include "thresholds.h"

namespace tracery::detail::inline compiler {
namespace {

constexpr std::int64_t most_pieces = 48;
constexpr std::int64_t shortest_rows = 64;

// More pieces are worth their code if each is long.
bool has_few_pieces(const Pieces& pieces, const Shape& shape) {
  return pieces.count(shape) <=
         (pieces.long_axes(shape).elements() < shortest_rows ? 16 : most_pieces);
}

Shape without_ones(const Shape& shape) {
  Shape kept;
  for (const std::int64_t extent : shape) {
    if (extent != 1) kept.push_back(extent);
  }
  return kept;
}

Array combine(Op reduction, const Array& x, const Array& y) {
  if (x.dtype() == DType::boolean) return reduction == Op::reduce_max ? x || y : x && y;
  return apply_op(combining_op(reduction), {x, y});
}

struct Unchanged final : Runner {
  using Runner::on_control;
};

class Unroller final : public Runner {
 public:
  explicit Unroller(std::int64_t longest_short) : pieces_(longest_short) {}

 private:
  bool fits(const Shape& shape) const {
    return shape.elements() > 0 && has_few_pieces(pieces_, shape) &&
           shape.rank() < std::int64_t{Shape::max_rank};
  }

  // The largest array decides, since its pieces are the op's work.
  bool fits(const Call& call, const Shape& result) const {
    Shape largest = result;
    for (const Array& operand : call.operands) {
      if (operand.size() == 0) return false;
      if (operand.size() > largest.elements()) largest = operand.shape();
    }
    const auto is_cut_finer = [&](const Array& x) {
      return pieces_.count(x.shape()) > most_pieces;
    };
    return result.elements() > 0 && fits(largest) && pieces_.count(result) <= most_pieces &&
           result.size() < Shape::max_rank && std::ranges::none_of(call.operands, is_cut_finer);
  }

  Array on_op(const Call& call) const override {
    if (all_concrete(call.operands)) return apply_op(call);
    const Shape shape = result_type(call).shape;
    const bool scalar = shape.empty() && is_elementwise(call.op);
    if (scalar || !fits(call, shape)) return apply_op(call);
    if (is_reduction(call.op)) return reduce(call, shape);
    switch (call.op) {
      case Op::broadcast:
        return pieces_.join(
            shape, [&](const Shape& at) { return pieces_.broadcast_piece(call[0], shape, at); });
      case Op::reshape:
        return regroup(call[0], shape);
      case Op::transpose:
        return permute(call, shape);
      case Op::slice:
        return take_window(call, shape);
      case Op::add_slice:
        return add_window(call, shape);
      case Op::concatenate:
        return append(call, shape);
      case Op::gather:
        return look_up(call, shape);
      case Op::scatter_add:
        return add_rows(call, shape);
      default:
        return is_elementwise(call.op) ? map(call, shape) : apply_op(call);
    }
  }

  Array map(const Call& call, const Shape& shape) const {
    return pieces_.join(shape, [&](const Shape& at) {
      Leaves operands;
      for (const Array& x : call.operands)
        operands.push_back(pieces_.broadcast_piece(x, shape, at));
      return apply_op({call.op, operands, call.attributes});
    });
  }

  Array reduce(const Call& call, const Shape& shape) const {
    const Shape& from = call[0].shape();
    Shape reduced = Shape().padded(from.rank());
    Shape long_axes;
    for (const std::int64_t axis : call.get<attr::Reduction>().axes) {
      reduced[axis] = from[axis];
      if (pieces_.is_short(from[axis])) continue;
      long_axes.push_back(pieces_.axis_in_line(from, static_cast<int>(axis)));
    }
    return pieces_.join(shape, [&](const Shape& at) {
      Array total;
      for (Shape source : pieces_.positions(reduced)) {
        for (int axis = 0; axis < source.rank(); ++axis) source[axis] += at[axis];
        const Array term = pieces_.piece(call[0], source);
        total = total.has_value() ? combine(call.op, total, term) : term;
      }
      if (long_axes.empty()) return total;
      return reshape(apply_op(call.op, {total}, attr::Reduction{long_axes}),
                     pieces_.long_axes(shape));
    });
  }

  // Pieces keep their order if only axes of length one come or go, or if no axis is long.
  Array regroup(const Array& x, const Shape& shape) const {
    const bool scalars = pieces_.long_axes(x.shape()).empty() && pieces_.long_axes(shape).empty();
    if (!scalars && without_ones(x.shape()) != without_ones(shape)) return reshape(x, shape);
    const std::vector<Shape> sources = pieces_.positions(x.shape());
    auto source = sources.begin();
    return pieces_.join(shape, [&](const Shape&) { return pieces_.piece(x, *source++); });
  }

  Array permute(const Call& call, const Shape& shape) const {
    const Shape order = call.get<attr::Permutation>().axes;
    Shape long_order;
    for (const std::int64_t axis : order) {
      if (pieces_.is_short(call[0].shape()[axis])) continue;
      long_order.push_back(pieces_.axis_in_line(call[0].shape(), static_cast<int>(axis)));
    }
    return pieces_.join(shape, [&](const Shape& at) {
      Shape source = at;
      for (int axis = 0; axis < at.rank(); ++axis) source[order[axis]] = at[axis];
      return transpose(pieces_.piece(call[0], source), long_order);
    });
  }

  // Applies an op that works along one axis to each line along that axis.
  template <class Struct>
  Array along_lines(const Call& call, const Shape& shape) const {
    auto attributes = call.get<Struct>();
    const int axis = attributes.axis;
    attributes.axis = pieces_.axis_in_line(shape, axis);
    return pieces_.join_lines(shape, axis, [&](const Shape& at) {
      Leaves lines;
      for (const Array& x : call.operands) lines.push_back(pieces_.line(x, axis, at));
      return apply_op({call.op, lines, attributes});
    });
  }

  Array take_window(const Call& call, const Shape& shape) const {
    const auto window = call.get<attr::Window>();
    const int axis = window.axis;
    if (!pieces_.is_short(call[0].shape()[axis])) return along_lines<attr::Window>(call, shape);
    return pieces_.join(shape, [&](const Shape& at) {
      return pieces_.piece(call[0], at.with(axis, window.start + window.step * at[axis]));
    });
  }

  Array add_window(const Call& call, const Shape& shape) const {
    const auto window = call.get<attr::Window>();
    const int axis = window.axis;
    if (!pieces_.is_short(shape[axis])) return along_lines<attr::Window>(call, shape);
    return pieces_.join(shape, [&](const Shape& at) {
      Array base = pieces_.piece(call[0], at);
      for (std::int64_t i = 0; i < window.count; ++i) {
        if (window.start + window.step * i != at[axis]) continue;
        return apply_op(Op::add, {base, pieces_.piece(call[1], at.with(axis, i))});
      }
      return base;
    });
  }

  Array append(const Call& call, const Shape& shape) const {
    const int axis = call.get<attr::Join>().axis;
    if (!pieces_.is_short(shape[axis])) return along_lines<attr::Join>(call, shape);
    return pieces_.join(shape, [&](Shape at) {
      std::size_t part = 0;
      while (at[axis] >= call[part].shape()[axis]) at[axis] -= call[part++].shape()[axis];
      return pieces_.piece(call[part], at);
    });
  }

  Array look_up(const Call& call, const Shape& shape) const {
    // Columns of a long table would be a copy of it, and each row a cache miss in every one.
    if (call[0].is_concrete() && call[0].shape()[0] > std::max(call[1].size(), shortest_rows))
      return apply_op(call);
    const int rank = call[1].rank();
    return pieces_.join(shape, [&](const Shape& at) {
      return apply_op(Op::gather, {pieces_.line(call[0], 0, Shape{0} + at.drop_first(rank)),
                                   pieces_.piece(call[1], at.first(rank))});
    });
  }

  Array add_rows(const Call& call, const Shape& shape) const {
    return pieces_.join_lines(shape, 0, [&](const Shape& at) {
      Array total = pieces_.line(call[0], 0, at);
      for (const Shape& index : pieces_.positions(call[1].shape())) {
        total = apply_op(Op::scatter_add, {total, pieces_.piece(call[1], index),
                                           pieces_.piece(call[2], index + at.drop_first(1))});
      }
      return total;
    });
  }

  // Each piece is a carry, a series or an output of its own.
  Leaves on_control(const Call& call, const Flags& wanted) const override {
    // Pieces would have to be joined for each row that the loop replaces.
    const auto replaces_rows = [](const auto& body) {
      return contains_op(*body, [](Op op) { return op == Op::replace_row; });
    };
    if (std::ranges::any_of(call.attributes.programs(), replaces_rows))
      return Unchanged().on_control(call, wanted);
    if (call.op != Op::scan || all_concrete(call.operands)) return Runner::on_control(call, wanted);
    const LoopLayout layout(call.op, call.attributes);
    const Flags needed = needed_operands(call.op, call.attributes, wanted);
    const Flags kept =
        joined(part(needed, 0, layout.carries), part(wanted, layout.carries, wanted.size()));
    Loop loop(layout.length, layout.reverse);
    Leaves inputs(1 + needed.size());
    inputs[0] = loop.position();
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (!needed[i]) continue;
      inputs[1 + i] = i < layout.carries            ? carry(loop, call[i])
                      : i < layout.first_constant() ? element(loop, call[i])
                                                    : call[i];
    }
    const Leaves outputs = run(layout.body, inputs, kept);
    std::array<Leaves, 2> parts;  // of the carries, and of the outputs
    for (std::size_t i = 0; i < kept.size(); ++i) {
      if (kept[i]) append_parts(outputs[i], parts[i < layout.carries ? 0 : 1]);
    }
    return rejoin(layout, kept, loop.finish_scan(parts[0], parts[1]));
  }

  Array carry(Loop& loop, const Array& init) const {
    if (!fits(init.shape())) return loop.carry(init);
    return pieces_.join(init.shape(),
                        [&](const Shape& at) { return loop.carry(pieces_.piece(init, at)); });
  }

  Array element(Loop& loop, const Array& series) const {
    const Shape row = series.shape().drop_first(1);
    if (!fits(row)) return loop.element(series);
    return pieces_.join(
        row, [&](const Shape& at) { return loop.element(pieces_.line(series, 0, Shape{0} + at)); });
  }

  void append_parts(const Array& x, Leaves& parts) const {
    if (!fits(x.shape())) return parts.push_back(x);
    for (const Shape& at : pieces_.positions(x.shape())) parts.push_back(pieces_.piece(x, at));
  }

  Leaves rejoin(const LoopLayout& layout, const Flags& kept, const Leaves& parts) const {
    Leaves results(kept.size());
    auto next = parts.begin();
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const Shape& row = layout.body.types[layout.body.outputs[i]].shape;
      if (!kept[i]) continue;
      if (!fits(row)) {
        results[i] = *next++;
      } else if (i < layout.carries) {
        results[i] = pieces_.join(row, [&](const Shape&) { return *next++; });
      } else {
        const std::vector<Shape> order = pieces_.positions(row);
        results[i] = pieces_.join_lines(Shape{layout.length} + row, 0, [&](const Shape& at) {
          return next[std::ranges::find(order, at.drop_first(1)) - order.begin()];
        });
        next += std::ssize(order);
      }
    }
    return results;
  }

  mutable Pieces pieces_;
};

// The longest axis, up to `longest_unrolled`, that is summed over beside a much longer one.
std::int64_t longest_reduced_axis(const Program& program) {
  std::int64_t longest = 0;
  for (const Equation& equation : program.equations) {
    if (!is_reduction(equation.op)) continue;
    const Shape& kept = program.types[equation.results[0]].shape;
    const std::int64_t terms =
        program.types[equation.operands[0]].shape.elements() / kept.elements();
    if (terms <= longest_unrolled_axis && kept.elements() >= shortest_rows)
      longest = std::max(longest, terms);
  }
  return longest;
}

// Roughly, in machine instructions. A vector op is two registers wide, in a loop and again after
// it.
std::int64_t added_code(const Program& program, const Pieces& pieces) {
  std::int64_t added = 0;
  for (const Equation& equation : program.equations) {
    for (const auto& body : equation.attributes.programs()) added += added_code(*body, pieces);
    if (!is_elementwise(equation.op)) continue;
    const Shape& shape = program.types[equation.results[0]].shape;
    if (has_few_pieces(pieces, shape))
      added += (pieces.count(shape) - 1) * (pieces.long_axes(shape).empty() ? 1 : 4);
  }
  return added;
}

}  // namespace

Closure unroll_axes(const Closure& closure) {
  constexpr std::int64_t most_added_code = 2500;
  const Program& program = *closure.program;
  for (const std::int64_t limit :
       {std::max(longest_usual_axis, longest_reduced_axis(program)), longest_usual_axis}) {
    if (added_code(program, Pieces(limit)) <= most_added_code)
      return restage(closure, Unroller(limit));
  }
  return closure;
}

}  // namespace tracery::detail::inline compiler
