// Slices and gathers, and the additions that are their transposes.
#include <tracery/core/ops.h>

#include <algorithm>

#include "core/internal_ops.h"
#include "ops/indices.h"
#include "ops/views.h"
#include "strided.h"
#include "transforms/batching.h"
#include "transforms/reverse.h"

namespace tracery {
namespace detail::inline core {
namespace {

// A row-major copy that an op may update.
NewArray copy_of(const Array& base) {
  NewArray copy(type_of(base));
  copy_elements(base, copy.words, row_major_strides(base.shape()));
  return copy;
}

void add_word(DType dtype, Word& total, std::int64_t term) {
  const std::int64_t old = total;
  total =
      dtype == DType::f64
          ? std::bit_cast<std::int64_t>(std::bit_cast<double>(old) + std::bit_cast<double>(term))
          : static_cast<std::int64_t>(static_cast<std::uint64_t>(old) + term);
}

// Every member's rows as one list, and the members' indices into that list.
std::pair<Array, Array> pool_rows(const Array& members, const Batched& indices) {
  const std::int64_t size = members.shape()[0];
  const std::int64_t rows = members.shape()[1];
  const Array own = indices.with_axis(size);
  return {reshape(members, Shape{size * rows} + members.shape().drop_first(2)),
          own + pad_members(arange(size) * rows, own.rank() - 1)};
}

class SliceRules final : public ViewPrimitive {
  Type type(const Call& call) const override {
    const auto window = call.get<attr::Window>();
    return {call[0].dtype(), call[0].shape().with(window.axis, window.count)};
  }
  // A window that lies in one part of a concatenation needs no other.
  Array simplify(const Call& call, const Type&) const override {
    auto window = call.get<attr::Window>();
    Array source = call[0];
    for (int depth = 0; window.step == 1 && depth <= deepest_tree; ++depth) {
      Array inner;
      std::int64_t start = window.start;
      for (const Array& part : parts_of(source, window.axis).value_or(Leaves())) {
        if (start >= 0 && start + window.count <= part.shape()[window.axis]) {
          inner = part;
          window.start = start;
        }
        start -= part.shape()[window.axis];
      }
      if (!inner.has_value()) return depth == 0 ? Array() : apply_op(Op::slice, {source}, window);
      if (inner.shape()[window.axis] == window.count) return inner;
      source = inner;
    }
    return {};
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.set_total(0, cotangent.with(apply_op(Op::add_slice, {into.total(0), cotangent.value},
                                              call.attributes)));
  }
};

class AddSlice final : public Primitive {
  Type type(const Call& call) const override { return type_of(call[0]); }
  Array evaluate(const Call& call, const Type& type) const override {
    const NewArray result = copy_of(call[0]);
    const Addressing window =
        *address_view(Op::slice, call.attributes, type.shape, row_major_strides(type.shape));
    const ArrayNode& update = node_of(call[1]);
    for_each_element(update.type.shape, std::array{window.strides, update.strides}, [&](auto at) {
      add_word(type.dtype, result.words[window.offset + at[0]], update.data[at[1]]);
    });
    return result.array;
  }
  Array jvp(const Call& call, const Array& result, Arrays tangents) const override {
    if (!tangents[1].has_value()) return tangents[0];
    return apply_op(call.op, {or_zeros(tangents[0], result.shape()), tangents[1]}, call.attributes);
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, cotangent);
    into.add(1, cotangent.with(apply_op(Op::slice, {cotangent.value}, call.attributes)));
  }
};

class Gather final : public Primitive {
  Type type(const Call& call) const override {
    return {call[0].dtype(), call[1].shape() + call[0].shape().drop_first(1)};
  }
  Array evaluate(const Call& call, const Type& type) const override {
    const ArrayNode& source = node_of(call[0]);
    const Shape row = source.type.shape.drop_first(1);
    const std::array strides{source.strides.drop_first(1)};
    NewArray result(type);
    for (const std::int64_t index : call[1].integers()) {
      const Word* start = source.data + index * source.strides[0];
      for_each_element(row, strides, [&](auto at) { *result.words++ = start[at[0]]; });
    }
    return result.array;
  }
  Array simplify(const Call& call, const Type& type) const override {
    if (call[1].size() != 1 || !call[1].is_concrete() || !parts_of(call[0], 0)) return {};
    return reshape(call[0][call[1].integers()[0]], type.shape);
  }
  Array jvp(const Call& call, const Array&, Arrays tangents) const override {
    return apply_op(Op::gather, {tangents[0], call[1]});
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.set_total(
        0, cotangent.with(apply_op(Op::scatter_add, {into.total(0), call[1], cotangent.value})));
  }
  Array batch(const Call& call, const Flags& batched, std::int64_t) const override {
    if (!batched[0]) return apply_op(call);
    const auto [rows, indices] = pool_rows(call[0], {call[1], batched[1]});
    return apply_op(Op::gather, {rows, indices});
  }
};

class ScatterAdd final : public Primitive {
  Type type(const Call& call) const override { return type_of(call[0]); }
  Array evaluate(const Call& call, const Type& type) const override {
    const NewArray result = copy_of(call[0]);
    const std::int64_t width = type.shape.drop_first(1).elements();
    const Word* update = packed_words(call[2]);
    for (const std::int64_t index : call[1].integers()) {
      for (std::int64_t i = 0; i < width; ++i) {
        add_word(type.dtype, result.words[index * width + i], *update++);
      }
    }
    return result.array;
  }
  Array jvp(const Call& call, const Array& result, Arrays tangents) const override {
    if (!tangents[2].has_value()) return tangents[0];
    return apply_op(call.op, {or_zeros(tangents[0], result.shape()), call[1], tangents[2]});
  }
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(0, cotangent);
    into.add(2, cotangent.with(apply_op(Op::gather, {cotangent.value, call[1]})));
  }
  Array batch(const Call& call, const Flags& batched, std::int64_t size) const override {
    const Array bases = Batched{call[0], batched[0]}.with_axis(size);
    const auto [rows, indices] = pool_rows(bases, {call[1], batched[1]});
    const Array updates = Batched{call[2], batched[2]}.with_axis(size);
    return reshape(apply_op(call.op, {rows, indices, updates}), bases.shape());
  }
};

class ReplaceRow final : public Primitive {
  Type type(const Call& call) const override { return type_of(call[0]); }
  Array evaluate(const Call& call, const Type& /*type*/) const override {
    const NewArray result = copy_of(call[0]);
    const std::int64_t width = call[0].shape().drop_first(1).elements();
    const Word* row = packed_words(call[2]);
    for (const std::int64_t index : call[1].integers()) {
      std::copy_n(row, width, result.words + index * width);
      row += width;
    }
    return result.array;
  }
  Array jvp(const Call& call, const Array& result, Arrays tangents) const override {
    return apply_op(call.op, {or_zeros(tangents[0], result.shape()), call[1],
                              or_zeros(tangents[2], call[2].shape())});
  }
  // As for `where`, the row that is replaced adds nothing, whatever it held.
  void vjp(const Call& call, const Array&, const Cotangent& cotangent,
           Adjoints& into) const override {
    into.add(2, cotangent.with(apply_op(Op::gather, {cotangent.value, call[1]})));
    into.add(0, {apply_op(call.op, {cotangent.value, call[1], zeros(call[2].shape())}),
                 Guard::always, cotangent.steep});
  }
  Array batch(const Call& call, const Flags& batched, std::int64_t size) const override {
    const Array bases = Batched{call[0], batched[0]}.with_axis(size);
    const Array indices = Batched{call[1], batched[1]}.with_axis(size);
    const std::int64_t rows = bases.shape()[1];
    const Array firsts =
        reshape(rows * arange(size), Shape{size} + Shape().padded(indices.rank() - 1));
    return reshape(replace_row(reshape(bases, Shape{size * rows} + bases.shape().drop_first(2)),
                               firsts + indices, Batched{call[2], batched[2]}.with_axis(size)),
                   bases.shape());
  }
};

std::int64_t slice_bound(std::int64_t bound, std::int64_t size) {
  if (bound < -size || bound > size) fail("slice: ", bound, " is out of range for size ", size);
  return bound < 0 ? bound + size : bound;
}

}  // namespace

Array replace_row(const Array& base, const Array& index, const Array& row) {
  return apply_op(Op::replace_row,
                  {base, index, broadcast_to(row, index.shape() + base.shape().drop_first(1))});
}

const Primitive* indexing_rules(Op op) {
  static const SliceRules slice;
  static const AddSlice add_slice;
  static const Gather gather;
  static const ScatterAdd scatter_add;
  static const ReplaceRow replace;
  switch (op) {
    case Op::replace_row:
      return &replace;
    case Op::slice:
      return &slice;
    case Op::add_slice:
      return &add_slice;
    case Op::gather:
      return &gather;
    case Op::scatter_add:
      return &scatter_add;
    default:
      return nullptr;
  }
}

}  // namespace detail::inline core

using detail::apply_op;
using detail::fail;
using detail::Op;

Array Array::operator[](detail::Position index) const {
  const std::int64_t row =
      detail::checked_position(index.value, detail::count_rows("index", *this));
  if (!is_concrete()) return squeeze(slice(row, row + 1), 0);
  const Shape& strides = detail::node_of(*this).strides;
  return detail::view_of(*this, shape().drop_first(1), strides.drop_first(1), row * strides[0]);
}

Array Array::take_rows(const Array& indices) const { return take(*this, indices); }

Array Array::slice(detail::Position begin, detail::Position end) const {
  return tracery::slice(*this, {begin.value, end.value});
}

Array slice(const Operand& x, const Slice& range) {
  const int axis = detail::normalise_axis("slice", range.axis, x.rank());
  if (range.step == 0) fail("slice: the step is zero");
  const std::int64_t size = x.shape()[axis];
  const bool forwards = range.step > 0;
  std::int64_t start = range.start ? detail::slice_bound(*range.start, size) : forwards ? 0 : size;
  const std::int64_t stop = range.stop ? detail::slice_bound(*range.stop, size)
                            : forwards ? size
                                       : -1;
  if (!forwards) start = std::min(start, size - 1);
  const std::int64_t distance = forwards ? stop - start : start - stop;
  const std::int64_t count = distance > 0 ? (distance - 1) / std::abs(range.step) + 1 : 0;
  if (count == size && (forwards || size <= 1)) return x;
  return apply_op(Op::slice, {x},
                  detail::attr::Window{axis, start, count > 1 ? range.step : 1, count});
}

Array flip(const Operand& x, int axis) { return slice(x, {.step = -1, .axis = axis}); }

Array take(const Operand& x, const Operand& indices, int axis) {
  detail::count_rows("take", x);
  const int along = detail::normalise_axis("take", axis, x.rank());
  const Array rows =
      apply_op(Op::gather,
               {moveaxis(x, along, 0), detail::checked_indices("take", indices, x.shape()[along])});
  if (along == 0) return rows;
  Shape order;
  for (int before = 0; before < along; ++before) order.push_back(indices.rank() + before);
  for (int index = 0; index < indices.rank(); ++index) order.push_back(index);
  while (order.rank() < rows.rank()) order.push_back(order.rank());
  return transpose(rows, order);
}

Array take_along_axis(const Operand& x, const Operand& indices, int axis) {
  const int along = detail::normalise_axis("take_along_axis", axis, x.rank()) - x.rank();
  if (indices.rank() < -along)
    fail("take_along_axis: indices of shape ", indices.shape(), " lack axis ", along);
  const Array rows = moveaxis(x, along, -1);
  const Array picks = moveaxis(indices, along, -1);
  const Shape batch = rows.shape().drop_last(1);
  if (!broadcastable(batch, picks.shape().drop_last(1))) {
    fail("take_along_axis: shapes ", x.shape(), " and ", indices.shape(), " do not fit");
  }
  const std::int64_t size = rows.shape().back();
  const Array starts = reshape(arange(batch.elements()) * size, batch + Shape{1});
  const Array checked = detail::checked_indices("take_along_axis", picks, size);
  return moveaxis(apply_op(Op::gather, {reshape(rows, {rows.size()}), starts + checked}), -1,
                  along);
}

Array scatter_add(const Operand& base, const Operand& indices, const Operand& updates) {
  const std::int64_t rows = detail::count_rows("scatter_add", base);
  const Shape shape = indices.shape() + base.shape().drop_first(1);
  if (!broadcasts_to(updates.shape(), shape)) {
    fail("scatter_add: the updates have shape ", updates.shape(), ", but need ", shape);
  }
  const DType dtype = std::max({base.dtype(), updates.dtype(), DType::i64});
  return apply_op(Op::scatter_add,
                  {astype(base, dtype), detail::checked_indices("scatter_add", indices, rows),
                   broadcast_to(astype(updates, dtype), shape)});
}

}  // namespace tracery
