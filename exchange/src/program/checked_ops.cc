#include "program/checked_ops.h"

#include <tracery/core/ops.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "core/staging.h"

namespace tracery::detail::inline exchange {
namespace {

void require(bool holds, const char* need) {
  if (!holds) fail("it needs ", need);
}

bool is_within(std::int64_t number, std::int64_t least, std::int64_t most) {
  return number >= least && number <= most;
}

int axis_of(const Array& x, std::int64_t axis) {
  if (!is_within(axis, 0, x.rank() - 1)) fail(type_of(x), " has no axis ", axis);
  return static_cast<int>(axis);
}

// For operands that are known to suit the op.
Array apply_sized(Op op, const Leaves& operands, const std::vector<std::int64_t>& ints,
                  const Type& declared) {
  const Attributes attributes{ints};
  const Call call{op, operands, attributes};
  const Type type = result_type(call);
  check_extents(type.shape);
  if (type.shape.elements() != declared.shape.elements()) {
    fail("it gives ", type, ", not ", declared);
  }
  return type.shape.elements() == 0 ? NewArray(type).array : apply_op(call);
}

Array literal(const NormalCall& call, const Type& declared) {
  const auto dtype = static_cast<DType>(call.attributes[0]);
  require(dtype != DType::boolean || is_within(call.attributes[1], 0, 1), "0 or 1");
  require(dtype != DType::u32 || is_within(call.attributes[1], 0, UINT32_MAX), "32 bits");
  return apply_sized(call.op, {}, call.attributes, declared);
}

// Gives the operands the common type that the public op would have.
Leaves promoted(const NormalCall& call) {
  const Op op = call.op;
  Leaves operands = call.operands;
  if (info(op).family == OpFamily::random || op == Op::bits_to_normal) {
    for (const Array& x : operands) {
      require(x.dtype() == DType::i64 || x.dtype() == DType::u32, "integers");
    }
    return operands;
  }
  const bool selects = op == Op::where || op == Op::patch;
  require(!selects || operands[0].dtype() == DType::boolean, "a boolean condition");
  const bool keeps_flags = info(op).family == OpFamily::logic && op != Op::left_shift &&
                           op != Op::right_shift && op != Op::check_index;
  DType dtype = keeps_flags ? DType::boolean : DType::i64;
  if (row_kernel(op, DType::i64) == nullptr) dtype = DType::f64;
  for (const Array& x : operands) dtype = std::max(dtype, x.dtype());
  for (Array& x : std::span(operands).subspan(selects ? 1 : 0)) x = astype(x, dtype);
  return operands;
}

Array elementwise(const NormalCall& call, const Type& declared) {
  constexpr int highest_order = 100;
  const Array& x = call.operands[0];
  if (!call.attributes.empty()) return astype(x, static_cast<DType>(call.attributes[0]));
  if (call.op == Op::stop_gradient) return stop_gradient(x);
  require(call.op != Op::polygamma ||
              (x.is_concrete() && all(x >= 0 && x <= highest_order).item<bool>()),
          "a constant order from 0 to 100");
  return apply_sized(call.op, promoted(call), {}, declared);
}

// The same indices, if they are known to be among the rows of `x`, or else checked as they come.
Array guarded(const Array& indices, const Array& x) {
  require(indices.dtype() == DType::i64, "integer indices");
  const std::int64_t rows = x.shape()[axis_of(x, 0)];
  if (indices.size() == 0) return indices;
  require(rows > 0, "rows to index");
  if (const auto checked = operands_of(indices, Op::check_index)) {
    const std::optional<double> size = literal_value((*checked)[1]);
    if (size && *size <= static_cast<double>(rows)) return indices;
  }
  const Array checked = apply_op(Op::check_index, {indices, rows});
  return indices.is_concrete() ? indices : checked;  // so that equal indices stay one array
}

Array scatter(const NormalCall& call, const Type& declared) {
  const Array& base = call.operands[0];
  const Array indices = guarded(call.operands[1], base);
  const Array& updates = call.operands[2];
  require(base.dtype() >= DType::i64 &&
              type_of(updates) == Type{base.dtype(), indices.shape() + base.shape().drop_first(1)},
          "numbers to add, a row for each index");
  return updates.size() == 0 ? base : apply_sized(call.op, {base, indices, updates}, {}, declared);
}

// slice and add_slice
Array window(const NormalCall& call, const Type& declared) {
  const Array& x = call.operands[0];
  const int axis = axis_of(x, call.attributes[0]);
  const std::int64_t size = x.shape()[axis];
  const std::int64_t start = call.attributes[1];
  const std::int64_t step = call.attributes[2];
  const std::int64_t count = call.attributes[3];
  const std::int64_t longest_step = count > 1 ? (size - 1) / (count - 1) : 1;
  require(is_within(count, 0, size) && step != 0 && is_within(step, -longest_step, longest_step),
          "a window that fits");
  const Type inside{x.dtype(), x.shape().with(axis, count)};
  const bool adds = call.op == Op::add_slice;
  require(!adds || (x.dtype() >= DType::i64 && type_of(call.operands[1]) == inside),
          "numbers to add, in the window's shape");
  if (inside.shape.elements() == 0) return adds ? x : NewArray(inside).array;

  if (call.symbolic_attribute.has_value()) {
    const Array indices = call.symbolic_attribute + step * arange(count);
    if (!adds) return take(x, indices, axis);
    const Array updates = moveaxis(call.operands[1], axis, 0);
    return moveaxis(scatter_add(moveaxis(x, axis, 0), indices, updates), 0, axis);
  }
  require(is_within(start, 0, size - 1) && is_within(start + (count - 1) * step, 0, size - 1),
          "a window that fits");
  return apply_sized(call.op, call.operands, call.attributes, declared);
}

Array concatenation(const NormalCall& call, const Type& declared) {
  require(!call.operands.empty(), "an operand");
  axis_of(call.operands[0], call.attributes[0]);
  for (const Array& part : call.operands) {
    require(part.dtype() == call.operands[0].dtype(), "parts of one type");
  }
  return apply_sized(call.op, call.operands, call.attributes, declared);
}

Shape axes_of(const NormalCall& call) {
  for (const std::int64_t axis : call.attributes) axis_of(call.operands[0], axis);
  return call.attributes;
}

Array reduction(const NormalCall& call) {
  const auto reduce = call.op == Op::reduce_sum ? sum : call.op == Op::reduce_max ? max : min;
  const Array& x = call.operands[0];
  if (x.dtype() != DType::boolean || call.op == Op::reduce_sum) {
    return reduce(x, axes_of(call), /*keepdims=*/true);
  }
  return (call.op == Op::reduce_max ? any : all)(x, axes_of(call), /*keepdims=*/true);
}

// matmul and the factorisations
Array of_matrices(const NormalCall& call, const Type& declared) {
  for (const Array& x : call.operands) {
    require(x.dtype() == DType::f64 && x.rank() >= 2, "real matrices");
  }
  const Shape& left = call.operands[0].shape();
  const Shape& right = call.operands.back().shape();
  require(left.drop_last(2) == right.drop_last(2) && left.back() == right.last(2)[0],
          "matrices that fit");
  if (call.op == Op::matmul) {
    require(is_within(call.attributes[0], 0, static_cast<int>(MatmulGuard::both)), "a guard");
  } else {
    require(left.back() == left.last(2)[0] && left.back() > 0, "a square matrix");
  }
  return apply_sized(call.op, call.operands, call.attributes, declared);
}

}  // namespace

Array apply_checked(const NormalCall& call, const Type& declared) {
  const Leaves& in = call.operands;
  switch (call.op) {
    case Op::literal:
      return literal(call, declared);
    case Op::broadcast:
    case Op::reshape:
      return apply_sized(call.op, in, call.attributes, declared);
    case Op::transpose:
      return transpose(in[0], axes_of(call));
    case Op::concatenate:
      return concatenation(call, declared);
    case Op::slice:
    case Op::add_slice:
      return window(call, declared);
    case Op::gather:
      return apply_sized(call.op, {in[0], guarded(in[1], in[0])}, {}, declared);
    case Op::scatter_add:
      return scatter(call, declared);
    case Op::reduce_sum:
    case Op::reduce_max:
    case Op::reduce_min:
      return reduction(call);
    case Op::external:
      fail("a file cannot call a function by its address");
    case Op::cumsum:
      return cumsum(in[0], -1);
    case Op::argsort:
      return argsort(in[0], -1);
    default:
      if (is_elementwise(call.op)) return elementwise(call, declared);
      require(call.op == Op::matmul || info(call.op).family == OpFamily::factorisation,
              "a check that this release lacks");
      return of_matrices(call, declared);
  }
}

}  // namespace tracery::detail::inline exchange
