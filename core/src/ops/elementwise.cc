#include "ops/elementwise.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/staging.h"
#include "strided.h"
#include "transforms/batching.h"
#include "transforms/forward.h"
#include "transforms/reverse.h"

namespace tracery::detail::inline core {
namespace {

using Pointers = std::array<const Word*, max_elementwise_operands>;
using Strides = std::array<Shape, max_elementwise_operands>;

// The smallest array that broadcasts to `x`.
Array before_broadcast(const Array& x) {
  if (x.is_concrete()) return literal_value(x) ? view_of(x, {}, {}) : without_repeats(x);
  const auto source = operands_of(x, Op::broadcast);
  return source ? (*source)[0] : x;
}

void fill_rows(RowKernel kernel, const Shape& shape, const Pointers& data, Strides strides,
               std::size_t operands, Word* out) {
  std::array<std::int64_t, max_elementwise_operands> steps{};
  for (std::size_t k = 0; k < strides.size(); ++k) {
    if (k < operands) steps[k] = strides[k].back();
    strides[k] = k < operands ? strides[k] : strides[0];
  }
  for_each_element(shape.drop_last(1), strides, [&](const auto& offsets) {
    Pointers row{};
    for (std::size_t k = 0; k < operands; ++k) row[k] = data[k] + offsets[k];
    kernel(shape.back(), out, row.data(), steps.data());
    out += shape.back();
  });
}

// Along an axis on which every operand repeats, so does the result.
Array evaluate_rows(const Call& call, const Type& type, RowKernel row, const Pointers& data,
                    bool literal) {
  const std::size_t count = call.operands.size();
  Strides strides;
  Shape distinct = Shape().padded(type.shape.rank());
  for (std::size_t k = 0; k < count; ++k) {
    strides[k] = broadcast_strides(call[k].shape(), node_of(call[k]).strides, type.shape);
    for (int axis = 0; axis < distinct.rank(); ++axis) {
      if (strides[k][axis] != 0) distinct[axis] = type.shape[axis];
    }
  }
  const NewArray result({type.dtype, distinct}, literal);
  fill_rows(row, distinct, data, strides, count, result.words);
  return broadcast_to(result.array, type.shape);
}

}  // namespace

Type Elementwise::type(const Call& call) const {
  Type type = type_of(call[0]);
  for (const Array& operand : call.operands.subspan(1)) {
    const Shape& shape = type_of(operand).shape;
    if (shape.empty()) continue;
    if (!broadcastable(type.shape, shape)) {
      fail(info(call.op).name, ": shapes ", type.shape, " and ", shape, " do not broadcast");
    }
    type.shape = broadcast_shapes(type.shape, shape);
  }
  const DType last = type_of(call.operands.back()).dtype;
  if (kernel(last) == nullptr) fail(info(call.op).name, ": not defined for ", last);
  type.dtype = rule_.result.value_or(
      info(call.op).attributes.empty() ? last : call.get<attr::Conversion>().dtype);
  return type;
}

Array Elementwise::evaluate(const Call& call, const Type& type) const {
  const RowKernel row = kernel(type_of(call.operands.back()).dtype);
  const std::size_t count = call.operands.size();
  Pointers data{};
  bool literal = true;
  for (std::size_t k = 0; k < count; ++k) {
    data[k] = node_of(call[k]).data;
    literal = literal && node_of(call[k]).is_literal;
  }
  if (type.shape.elements() <= 1) {
    NewArray result(type, literal);
    constexpr std::array<std::int64_t, max_elementwise_operands> still{};
    row(type.shape.elements(), result.words, data.data(), still.data());
    return std::move(result.array);
  }
  return evaluate_rows(call, type, row, data, literal);
}

Array Elementwise::simplify(const Call& call, const Type& type) const {
  Leaves sources;
  bool narrower = false;
  for (const Array& operand : call.operands) {
    sources.push_back(before_broadcast(operand));
    narrower = narrower || sources.back().shape() != operand.shape();
  }
  Array simpler;
  if (narrower) {
    simpler = apply_op({call.op, sources, call.attributes});
  } else if (rule_.simplify != nullptr) {
    simpler = rule_.simplify(call.operands);
  }
  return simpler.has_value() ? broadcast_to(simpler, type.shape) : simpler;
}

Array Elementwise::jvp(const Call& call, const Array& result, Arrays tangents) const {
  Array total;
  for (std::size_t k = 0; k < tangents.size() && rule_.partial != nullptr; ++k) {
    if (!tangents[k].has_value()) continue;
    const Array partial = rule_.partial({call.operands, result, k});
    if (!partial.has_value()) continue;
    // A direction that leaves an element alone says nothing about its partial derivative.
    total = add_tangents(total, rule_.selects ? guarded_multiply(partial, tangents[k])
                                              : guarded_multiply(tangents[k], partial));
  }
  return total;
}

void Elementwise::vjp(const Call& call, const Array& result, const Cotangent& cotangent,
                      Adjoints& operands) const {
  for (std::size_t k = 0; k < call.operands.size() && rule_.partial != nullptr; ++k) {
    if (!operands.wants(k)) continue;
    const Array partial = rule_.partial({call.operands, result, k});
    if (!partial.has_value()) continue;
    if (!rule_.selects) {
      operands.add(k, cotangent.times(partial));
      continue;
    }
    // Of the two slopes at a tie, as in sqrt(maximum(x, 0)), the finite one is taken.
    const Array& value = cotangent.value;
    const Array passed =
        cotangent.steep ? where(partial < 1.0 && !isfinite(value), 0.0, value) : value;
    operands.add(k, {guarded_multiply(partial, passed), Guard::always});
  }
}

Array Elementwise::batch(const Call& call, const Flags& batched, std::int64_t /*size*/) const {
  int rank = 0;
  for (std::size_t k = 0; k < batched.size(); ++k) {
    rank = std::max(rank, call[k].rank() - (batched[k] ? 1 : 0));
  }
  Leaves aligned;
  for (std::size_t k = 0; k < batched.size(); ++k) {
    aligned.push_back(batched[k] ? pad_members(call[k], rank) : call[k]);
  }
  return apply_op({call.op, aligned, call.attributes});
}

const Primitive* find_rules(std::span<const Elementwise> family, Op op) {
  const auto found = std::ranges::find(family, op, &Elementwise::op);
  return found == family.end() ? nullptr : &*found;
}

bool is_elementwise(Op op) {
  return !is_control(op) && dynamic_cast<const Elementwise*>(&rules(op)) != nullptr;
}

RowKernel row_kernel(Op op, DType last_operand) {
  return dynamic_cast<const Elementwise&>(rules(op)).kernel(last_operand);
}

Array as_real(const Array& x) { return x.dtype() == DType::f64 ? x : astype(x, DType::f64); }

Array apply_real(Op op, std::initializer_list<Array> operands) {
  std::array<Array, max_elementwise_operands> reals;
  std::ranges::transform(operands, reals.begin(), as_real);
  return apply_op({op, {reals.data(), operands.size()}, {}});
}

Array apply_promoted(Op op, const Array& x, const Array& y, DType least) {
  const DType dtype = std::max({x.dtype(), y.dtype(), least});
  return apply_op(
      op, {x.dtype() == dtype ? x : astype(x, dtype), y.dtype() == dtype ? y : astype(y, dtype)});
}

bool is_literal(const Array& x, double number) { return literal_value(x) == number; }

}  // namespace tracery::detail::inline core
