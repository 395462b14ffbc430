// Making arrays and rearranging their axes.
#include <tracery/core/ops.h>

#include <algorithm>
#include <numeric>

#include "core/staging.h"
#include "ops/views.h"
#include "transforms/batching.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

class LiteralRules final : public Primitive {
  Type type(const Call& call) const override { return {call.get<attr::Literal>().dtype, {}}; }
  Array evaluate(const Call& call, const Type& type) const override {
    const NewArray literal(type, /*is_literal=*/true);
    *literal.words = call.get<attr::Literal>().bits;
    return literal.array;
  }
  Array jvp(const Call&, const Array&, Arrays) const override { return {}; }
  void vjp(const Call&, const Array&, const Cotangent&, Adjoints&) const override {}
  Array batch(const Call& call, const Flags&, std::int64_t size) const override {
    return full({size}, apply_op(call));
  }
};

class Broadcast final : public ViewPrimitive {
  Type type(const Call& call) const override {
    const Shape shape = call.get<attr::NewShape>().shape;
    check_extents(shape);
    if (!broadcasts_to(call[0].shape(), shape)) {
      fail("broadcast_to: the shape ", call[0].shape(), " does not broadcast to ", shape);
    }
    return {call[0].dtype(), shape};
  }
  Array simplify(const Call& call, const Type& type) const override {
    if (call[0].size() == type.shape.elements()) return reshape(call[0], type.shape);
    const auto source = operands_of(call[0], Op::broadcast);
    return source ? broadcast_to((*source)[0], type.shape) : Array();
  }
  void vjp(const Call&, const Array&, const Cotangent& cotangent, Adjoints& into) const override {
    into.add(0, cotangent);
  }
  Array batch(const Call& call, const Flags&, std::int64_t size) const override {
    const Shape shape = call.get<attr::NewShape>().shape;
    return broadcast_to(pad_members(call[0], shape.rank()), Shape{size} + shape);
  }
};

class Reshape final : public ViewPrimitive {
  Type type(const Call& call) const override {
    const Shape shape = call.get<attr::NewShape>().shape;
    check_extents(shape);
    if (shape.elements() != call[0].size()) {
      fail("reshape: the shape ", call[0].shape(), " does not fit ", shape);
    }
    return {call[0].dtype(), shape};
  }
  Array simplify(const Call& call, const Type& type) const override {
    if (const auto source = operands_of(call[0], Op::reshape)) {
      return reshape((*source)[0], type.shape);
    }
    const auto source = operands_of(call[0], Op::broadcast);
    if (!source || (*source)[0].size() != 1) return {};
    return broadcast_to(reshape((*source)[0], {}), type.shape);
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, cotangent.with(reshape(cotangent.value, call[0].shape())));
  }
};

class Transpose final : public ViewPrimitive {
  Type type(const Call& call) const override {
    Type type{call[0].dtype(), {}};
    for (const std::int64_t axis : call.get<attr::Permutation>().axes)
      type.shape.push_back(call[0].shape()[axis]);
    return type;
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    const Shape axes = call.get<attr::Permutation>().axes;
    Shape inverse = axes;
    for (int axis = 0; axis < inverse.rank(); ++axis) inverse[axes[axis]] = axis;
    into.add(0, cotangent.with(transpose(cotangent.value, inverse)));
  }
};

class Concatenate final : public Primitive {
  static int axis_of(const Call& call) { return call.get<attr::Join>().axis; }

  Type type(const Call& call) const override {
    const int axis = axis_of(call);
    const Shape others = call[0].shape().with(axis, 0);
    Type type{call[0].dtype(), others};
    for (const Array& part : call.operands) {
      if (part.rank() != others.rank() || part.shape().with(axis, 0) != others) {
        fail("concatenate: shapes ", call[0].shape(), " and ", part.shape(),
             " must agree except on axis ", axis);
      }
      type.shape[axis] += part.shape()[axis];
    }
    return type;
  }
  Array evaluate(const Call& call, const Type& type) const override {
    const NewArray whole(type);
    const Shape strides = row_major_strides(type.shape);
    std::int64_t offset = 0;
    for (const Array& part : call.operands) {
      copy_elements(part, whole.words + offset, strides);
      offset += part.shape()[axis_of(call)] * strides[axis_of(call)];
    }
    return whole.array;
  }
  Array jvp(const Call& call, const Array&, Arrays tangents) const override {
    Leaves parts;
    for (std::size_t k = 0; k < tangents.size(); ++k) {
      parts.push_back(or_zeros(tangents[k], call[k].shape()));
    }
    return concatenate(parts, axis_of(call));
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    std::int64_t start = 0;
    for (std::size_t k = 0; k < call.operands.size(); ++k) {
      const std::int64_t stop = start + call[k].shape()[axis_of(call)];
      into.add(k, cotangent.with(slice(cotangent.value, {start, stop, 1, axis_of(call)})));
      start = stop;
    }
  }
};

std::vector<std::int64_t> axes_in_order(int rank) {
  std::vector<std::int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

const Primitive* shaping_rules(Op op) {
  static const LiteralRules literal;
  static const Broadcast broadcast;
  static const Reshape reshape;
  static const Transpose transpose;
  static const Concatenate concatenate;
  switch (op) {
    case Op::literal:
      return &literal;
    case Op::broadcast:
      return &broadcast;
    case Op::reshape:
      return &reshape;
    case Op::transpose:
      return &transpose;
    case Op::concatenate:
      return &concatenate;
    default:
      return nullptr;
  }
}

}  // namespace detail::inline core

namespace attr = detail::attr;
using detail::apply_op;
using detail::fail;
using detail::normalise_axis;
using detail::Op;

Array full(const Shape& shape, const Operand& value) { return broadcast_to(value, shape); }

Array zeros(const Shape& shape, DType dtype, Location where) {
  return full(shape, astype({0, where}, dtype));
}
Array ones(const Shape& shape, DType dtype, Location where) {
  return full(shape, astype({1, where}, dtype));
}
Array zeros_like(const Operand& x) { return zeros(x.shape(), x.dtype()); }
Array ones_like(const Operand& x) { return ones(x.shape(), x.dtype()); }

// Short ranges are views of one array, so a plate costs nothing and its indices are the same array
// in every trace.
Array arange(detail::Position stop) {
  constexpr std::int64_t shared_length = 1 << 16;
  static const Array shared = arange(0, shared_length);
  if (stop.value > shared_length) return arange(0, stop);
  return shared.slice(0, std::max<std::int64_t>(stop.value, 0));
}

Array arange(detail::Position start, detail::Position stop, detail::Position step) {
  if (step.value == 0) fail("arange: the step is zero");
  const std::int64_t span = stop.value - start.value + step.value + (step.value > 0 ? -1 : 1);
  const detail::NewArray range({DType::i64, {std::max<std::int64_t>(span / step.value, 0)}});
  for (std::int64_t i = 0, size = range.array.size(); i < size; ++i) {
    range.words[i] = start.value + i * step.value;
  }
  return range.array;
}

Array eye(detail::Position size) {
  const Array index = arange(size);
  return astype(expand_dims(index, 1) == index, DType::f64);
}

Array broadcast_to(const Operand& x, const Shape& shape) {
  return x.shape() == shape ? Array(x) : apply_op(Op::broadcast, {x}, attr::NewShape{shape});
}

Array reshape(const Operand& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Shape whole = shape;
  if (const auto* open = std::ranges::find(shape, -1); open != shape.end()) {
    const std::int64_t others = -shape.elements();
    if (others <= 0 || x.size() % others != 0) {
      fail("reshape: the shape ", x.shape(), " does not fit ", shape);
    }
    whole[open - shape.begin()] = x.size() / others;
  }
  return x.shape() == whole ? Array(x) : apply_op(Op::reshape, {x}, attr::NewShape{whole});
}

Array expand_dims(const Operand& x, int axis) {
  const int at = normalise_axis("expand_dims", axis, x.rank() + 1);
  return reshape(x, x.shape().first(at) + Shape{1} + x.shape().drop_first(at));
}

Array squeeze(const Operand& x, int axis) {
  const int at = normalise_axis("squeeze", axis, x.rank());
  if (x.shape()[at] != 1) fail("squeeze: axis ", axis, " of ", x.shape(), " is not of length 1");
  return reshape(x, x.shape().first(at) + x.shape().drop_first(at + 1));
}

Array transpose(const Operand& x) {
  auto axes = detail::axes_in_order(x.rank());
  std::ranges::reverse(axes);
  return transpose(x, axes);
}

Array transpose(const Operand& x, const Shape& axes) {
  std::vector<std::int64_t> order;
  for (const std::int64_t axis : axes) {
    order.push_back(normalise_axis("transpose", axis, x.rank()));
  }
  const auto unchanged = detail::axes_in_order(x.rank());
  if (!std::ranges::is_permutation(order, unchanged)) {
    fail("transpose: ", axes, " is not an order of the axes of ", x.shape());
  }
  return order == unchanged ? Array(x) : apply_op(Op::transpose, {x}, attr::Permutation{order});
}

Array swapaxes(const Operand& x, int first, int second) {
  auto axes = detail::axes_in_order(x.rank());
  std::swap(axes[normalise_axis("swapaxes", first, x.rank())],
            axes[normalise_axis("swapaxes", second, x.rank())]);
  return transpose(x, axes);
}

Array moveaxis(const Operand& x, int source, int destination) {
  auto axes = detail::axes_in_order(x.rank());
  const int moved = normalise_axis("moveaxis", source, x.rank());
  axes.erase(axes.begin() + moved);
  axes.insert(axes.begin() + normalise_axis("moveaxis", destination, x.rank()), moved);
  return transpose(x, axes);
}

Array concatenate(const std::vector<Array>& parts, int axis, Location where) {
  detail::note_location(where);
  if (parts.empty()) fail("concatenate: needs at least one array");
  const attr::Join along{normalise_axis("concatenate", axis, parts[0].rank())};
  if (parts.size() == 1) return parts[0];
  DType dtype = DType::boolean;
  for (const Array& part : parts) dtype = std::max(dtype, part.dtype());
  detail::Leaves promoted;
  for (const Array& part : parts) promoted.push_back(astype(part, dtype));
  return apply_op({Op::concatenate, promoted, along});
}

Array stack(const std::vector<Array>& parts, int axis, Location where) {
  detail::note_location(where);
  if (parts.empty()) fail("stack: needs at least one array");
  detail::Leaves rows;
  for (const Array& part : parts) {
    if (part.shape() != parts[0].shape()) {
      fail("stack: shapes ", parts[0].shape(), " and ", part.shape(), " differ");
    }
    rows.push_back(expand_dims(part, axis));
  }
  return concatenate(rows, axis);
}

}  // namespace tracery
