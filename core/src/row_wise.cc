#include "core/row_wise.h"

#include <algorithm>

#include "core/control.h"
#include "core/op_traits.h"
#include "ops/elementwise.h"

namespace tracery::detail::inline core {
namespace {

RowUse row_wise_if(bool holds) { return holds ? RowUse::row_wise : RowUse::other; }

RowUse of_control(const Equation& equation, std::int64_t rows) {
  if (is_unbounded(equation.op) ||
      (equation.op == Op::scan && LoopLayout(equation.op, equation.attributes).length == rows)) {
    return RowUse::other;
  }
  for (const auto& body : equation.attributes.programs) {
    for (const Equation& inner : body->equations) {
      if (row_use(*body, inner, rows) > RowUse::row_wise) return RowUse::other;
    }
  }
  return RowUse::row_wise;
}

}  // namespace

bool has_extent(const Shape& shape, std::int64_t rows) {
  return std::ranges::count(shape, rows) > 0;
}

std::optional<int> row_axis(const Shape& shape, std::int64_t rows) {
  if (std::ranges::count(shape, rows) != 1) return std::nullopt;
  return static_cast<int>(std::ranges::find(shape, rows) - shape.begin());
}

RowUse row_use(const Program& program, const Equation& equation, std::int64_t rows) {
  std::int64_t most_axes = 0;
  for (const ValueId id : joined(equation.operands, equation.results)) {
    most_axes = std::max(most_axes, std::ranges::count(program.types[id].shape, rows));
  }
  const Op op = equation.op;
  if (most_axes == 0) {
    const auto is_plain = [&](const auto& body) {
      return std::ranges::none_of(body->types,
                                  [&](const Type& type) { return has_extent(type.shape, rows); });
    };
    return std::ranges::all_of(equation.attributes.programs, is_plain) ? RowUse::none
                                                                       : RowUse::other;
  }
  if (most_axes > 1) return RowUse::other;
  if (is_control(op)) return of_control(equation, rows);
  if (is_elementwise(op) || op == Op::broadcast || op == Op::transpose) return RowUse::row_wise;

  const Shape& first = program.types[equation.operands[0]].shape;
  const Shape& result = program.types[equation.results[0]].shape;
  const int from = row_axis(first, rows).value_or(-1);
  const int to = row_axis(result, rows).value_or(-1);
  if (is_reduction(op)) return to >= 0 ? RowUse::row_wise : RowUse::total;
  if (info(op).family == OpFamily::ordering) return row_wise_if(from < first.rank() - 1);
  if (info(op).family == OpFamily::factorisation)
    return row_wise_if(from >= 0 && from < first.rank() - 2);
  switch (op) {
    case Op::reshape:
      return row_wise_if(from >= 0 && to >= 0 &&
                         first.first(from).elements() == result.first(to).elements());
    case Op::slice:
    case Op::add_slice:
    case Op::concatenate:
      return row_wise_if(from == to && from >= 0 && from != equation.attributes.ints[0]);
    case Op::gather:
      return row_wise_if(from != 0);
    case Op::scatter_add:
      if (from < 0) return RowUse::total;
      return row_wise_if(from > 0);
    case Op::matmul:
      return to >= 0 ? RowUse::row_wise : RowUse::total;
    default:
      return RowUse::other;
  }
}

}  // namespace tracery::detail::inline core
