#include "passes/squares/elements.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "core/op_traits.h"
#include "core/staging.h"

namespace tracery::detail::inline compiler {
namespace {

// A formula is walked as a tree, so shared subexpressions could make it grow without bound.
constexpr int largest_formula = 64;

// Where the element at a row-major position of a shape is, under other strides. It is asked for
// every row and column of the data, so axes that run on from each other are merged, to spare
// divisions.
class Addresses {
 public:
  Addresses(const Shape& shape, const Shape& strides) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (shape[axis] == 1) continue;
      if (!axes_.empty() && strides[axis] == axes_.back().extent * axes_.back().stride) {
        axes_.back().extent *= shape[axis];
      } else {
        axes_.push_back({shape[axis], strides[axis]});
      }
    }
    if (axes_.empty()) return;
    outer_stride_ = axes_.back().stride;
    axes_.pop_back();
  }

  std::int64_t operator()(std::int64_t position) const {
    std::int64_t found = 0;
    for (const auto& [extent, stride] : axes_) {
      found += position % extent * stride;
      position /= extent;
    }
    return found + position * outer_stride_;
  }

 private:
  struct Axis {
    std::int64_t extent, stride;
  };
  std::vector<Axis> axes_;  // from the last, and without the first
  std::int64_t outer_stride_ = 0;
};

bool is_repeated(const Array& source, std::int64_t reads) { return reads >= 2 * source.size(); }

}  // namespace

Elements::Elements(const Program& program, const Leaves& values)
    : values_(values), sources_(program.types.size()), formula_size_(program.types.size()) {}

void Elements::note(const Equation& equation) {
  if (is_control(equation.op)) return;
  const Element result{equation.results[0]};
  sources_[result.id] = &equation;
  const bool moves = only_moves(result);
  if (value(result).is_concrete() || value(result).size() == 1) return;
  if (!moves && !is_elementwise(equation.op)) return;
  int size = 1;
  for (std::size_t k = 0; k < (moves ? 1 : equation.operands.size()); ++k) {
    const ValueId id = equation.operands[k];
    const Element read{id, {}, is_repeated(values_[id], value(result).size())};
    if (!is_scalar(read) && !is_parameter(read)) return;
    size += formula_size_[id];
  }
  if (size <= largest_formula) formula_size_[result.id] = size;
}

bool Elements::only_moves(const Element& element) const {
  const Equation* equation = source(element);
  return equation != nullptr &&
         (is_view(equation->op) ||
          (equation->op == Op::gather && values_[equation->operands[1]].is_concrete()));
}

Element Elements::operand(const Element& result, std::size_t k) const {
  const Equation& equation = *source(result);
  const Shape& shape = value(result).shape();
  const ValueId id = equation.operands[k];
  const Shape& from = values_[id].shape();
  Element read{id, result.positions, result.repeats || is_repeated(values_[id], shape.elements())};
  if (equation.op == Op::gather) {
    const Array& indices = values_[equation.operands[1]];
    read.positions = per_row<std::int64_t>(
        [result, index = indices.integers(), width = from.drop_first(1).elements()](Row row) {
          const std::int64_t at = result.position(row);
          return width == 1 ? index[at] : index[at / width] * width + at % width;
        });
  } else if (equation.op == Op::slice || equation.op == Op::transpose ||
             from.elements() != shape.elements()) {
    const Addressing view =
        is_view(equation.op)
            ? *address_view(equation.op, equation.attributes, from, row_major_strides(from))
            : Addressing{broadcast_strides(from, row_major_strides(from), shape)};
    read.positions = per_row<std::int64_t>(
        [result, offset = view.offset, address = Addresses(shape, view.strides)](Row row) {
          return offset + address(result.position(row));
        });
  }
  return read;
}

std::int64_t Elements::count_summands(const Element& result) const {
  const Array& first = values_[source(result)->operands[0]];
  return source(result)->op == Op::matmul ? first.shape().back()
                                          : first.size() / value(result).size();
}

Element Elements::summand(const Element& result, std::size_t k,
                          std::function<Summand(Row)> which) const {
  const Equation& equation = *source(result);
  const ValueId id = equation.operands[k];
  const Shape& shape = value(result).shape();
  const Shape strides = row_major_strides(values_[id].shape());
  Shape kept = strides;
  Shape summed = Shape().padded(shape.rank());
  const Shape axes = equation.op == Op::matmul ? Shape{shape.rank() - (k == 0 ? 1 : 2)}
                                               : equation.attributes.as<attr::Reduction>().axes;
  for (const std::int64_t axis : axes) {
    kept[axis] = 0;
    summed[axis] = values_[id].shape()[axis];
  }
  const auto positions = [result, which = std::move(which), first = Addresses(shape, kept),
                          further = Addresses(summed, strides)](Row row) {
    const Summand read = which(row);
    return first(result.position(read.row)) + further(read.index);
  };
  return {id, per_row<std::int64_t>(positions),
          is_repeated(values_[id], shape.elements() * summed.elements())};
}

std::pair<Element, PerRow<bool>> Elements::piece(const Element& whole, std::size_t k) const {
  const Equation& equation = *source(whole);
  const int axis = equation.attributes.as<attr::Join>().axis;
  const auto block_of = [&](ValueId id) { return values_[id].shape().drop_first(axis).elements(); };
  std::int64_t start = 0;
  for (std::size_t before = 0; before < k; ++before) start += block_of(equation.operands[before]);
  const std::int64_t length = block_of(equation.operands[k]);
  const std::int64_t period = block_of(whole.id);
  const auto positions = [=](Row row) {
    const std::int64_t at = whole.position(row);
    return at / period * length + std::clamp<std::int64_t>(at % period - start, 0, length - 1);
  };
  const auto inside = [=](Row row) {
    const std::int64_t at = whole.position(row) % period;
    return at >= start && at < start + length;
  };
  return {{equation.operands[k], per_row<std::int64_t>(positions)}, per_row<bool>(inside)};
}

bool Elements::is_scalar(const Element& element) const {
  const Array& array = value(element);
  return (array.is_concrete() ? without_repeats(array) : array).size() == 1;
}

std::optional<double> Elements::number(const Element& element) const {
  if (!value(element).is_concrete() || !is_scalar(element)) return std::nullopt;
  return without_repeats(value(element)).item();
}

PerRow<long double> Elements::reader(const Element& element) {
  PerRow<long double>& known = readers_[{element.id, element.positions}];
  if (known) return known;
  const ArrayNode* node = &node_of(value(element));
  const Addresses address(node->type.shape, node->strides);
  return known = per_row<long double>([=](Row row) {
           const Word word = node->data[address(element.position(row))];
           return node->type.dtype == DType::f64 ? std::bit_cast<double>(word)
                                                 : static_cast<double>(word);
         });
}

bool Elements::is_parameter(const Element& element) const {
  return !value(element).is_concrete() &&
         (element.repeats || value(element).size() == 1 || !is_table(element));
}

void Elements::add_tables(const Element& parameter, std::vector<Element>& tables) const {
  if (is_scalar(parameter)) return;
  if (is_table(parameter)) return tables.push_back(parameter);
  const std::size_t count = only_moves(parameter) ? 1 : source(parameter)->operands.size();
  for (std::size_t k = 0; k < count; ++k) add_tables(operand(parameter, k), tables);
}

Array Elements::at(const Element& parameter, const Rows& rows) const {
  const Array& whole = value(parameter);
  if (is_scalar(parameter)) {
    return reshape(whole.is_concrete() ? without_repeats(whole) : whole, {});
  }
  if (is_table(parameter)) {
    std::vector<std::int64_t> entries;
    entries.reserve(rows.size());
    for (const Row row : rows) entries.push_back(parameter.position(row));
    const auto steps_by = [&](std::int64_t step) {
      const auto breaks = [&](std::int64_t a, std::int64_t b) { return b != a + step; };
      return std::ranges::adjacent_find(entries, breaks) == entries.end();
    };
    const Array table = reshape(whole, {whole.size()});
    if (steps_by(0)) return table[entries[0]];
    return steps_by(1) ? table.slice(entries[0], entries.back() + 1) : table[array(entries)];
  }
  if (only_moves(parameter)) return at(operand(parameter, 0), rows);
  const Equation& equation = *source(parameter);
  Leaves operands;
  for (std::size_t k = 0; k < equation.operands.size(); ++k) {
    operands.push_back(at(operand(parameter, k), rows));
  }
  return apply_op({equation.op, operands, equation.attributes});
}

}  // namespace tracery::detail::inline compiler
