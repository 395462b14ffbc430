// Stan's indices, from 1 and checked, as picks.

#include <algorithm>

#include "core/internal_ops.h"
#include "core/origin.h"
#include "run/interpreter.h"

namespace tracery::detail::inline stan {

// From 0. Those of idle lanes, and those that do not count, may be anything, and are moved into
// range.
Array Interpreter::checked(const Expr& expr, const Array& indices, int rank, std::int64_t size,
                           Subscript& entries, const Array& counts) {
  if (indices.is_concrete()) {
    const auto is_inside = [&](std::int64_t index) { return index >= 1 && index <= size; };
    if (std::ranges::all_of(indices.integers(), is_inside)) return indices - 1;
  }
  std::array parts{Value{indices, rank}, Value{where_active(true)}, Value{counts}};
  lanes_->unify(parts);
  const Array matters = Value{parts[1].array && parts[2].array}.widened(rank);
  if (!known_true(matters)) entries.may_repeat = true;
  const Array moved = known_true(matters) ? parts[0].array : where(matters, parts[0].array, 1);
  if (!moved.is_concrete()) return apply_op(Op::check_index, {moved - 1, size});

  const Array wrong = reshape(transpose(matters && (indices < 1 || indices > size)), {-1});
  if (known_false(wrong)) return clip(indices, 1, std::max<std::int64_t>(size, 1)) - 1;
  const std::string& name = expr.operands[0].name;
  fail_at(expr.span, "the index ",
          reshape(transpose(moved), {-1})[argmax(wrong)].item<std::int64_t>(), " is out of range",
          expr.operands[0].kind == Expr::Kind::variable ? " for '" + name + "'" : "",
          size == 0 ? ", which is empty" : text(": it must be from 1 to ", size));
}

Pick Interpreter::pick_run(const Expr& expr, const Expr& range, std::int64_t size, int axis,
                           int rank, bool may_pad, Subscript& entries) {
  const auto end = [&](int i, const Array& otherwise) {
    return range.operands[i].is_absent() ? otherwise : value_of(range.operands[i]).array;
  };
  Array first;
  Array count = end(1, size);
  if (range.kind == Expr::Kind::window) {
    first = end(0, size - count + 1);
    require(count >= 0, "the number of entries must be at least 0");
  } else {
    const auto [low, high] = lanes_->unified(first = end(0, 1), count);
    count = high - low + 1;
  }
  count = maximum(count, 0);
  const auto [low, length] = lanes_->unified(first, count);
  checked(expr, low + length - 1, 0, size, entries, length > 0);
  first = checked(expr, first, 0, size, entries, count > 0);

  // A vector whose length differs between lanes is padded, if what takes it can tell.
  const bool is_even = count.is_concrete() && known_true(count == max(count));
  std::int64_t longest = size;
  if (is_even || !may_pad || rank > 1) {
    longest = uniform(count);
  } else {
    if (count.is_concrete()) {
      lanes_->require_little_padding(count);
      longest = std::min(max(count).item<std::int64_t>(), size);
    }
    entries.length = count;
  }
  entries.shape.push_back(longest);
  if (longest == 0) return {0, 0, axis};
  if (first.is_concrete() && known_true(first == max(first)) &&
      max(first).item<std::int64_t>() + longest <= size) {
    return {first.integers()[0], longest, axis};
  }
  return Pick::of(
      minimum(Value{first}.widened(rank) + Pick{0, longest, axis}.positions(), size - 1));
}

Subscript Interpreter::subscript_of(const Expr& expr, const Shape& shape, bool may_pad) {
  const auto indices = std::span(expr.operands).subspan(expr.operands.empty() ? 0 : 1);
  const int rank =
      shape.rank() - static_cast<int>(std::ranges::count(indices, int_type, &Expr::type));
  Subscript entries;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const int axis = rank - 1 - entries.shape.rank();
    if (i >= indices.size() || indices[i].is_absent()) {
      entries.picks.push_back({0, shape[i], axis});
      entries.shape.push_back(shape[i]);
    } else if (indices[i].type.base != Base::integer) {
      entries.picks.push_back(pick_run(expr, indices[i], shape[i], axis, rank, may_pad, entries));
    } else {
      const Value given = whole(value_of(indices[i]));
      const Array positions = checked(expr, given.array, given.rank, shape[i], entries);
      Shape own = Shape().padded(rank);
      if (given.rank > 0) {
        own[entries.shape.rank()] = given.size();
        entries.shape.push_back(given.size());
        entries.may_repeat = true;
      }
      entries.picks.push_back(
          Pick::of(reshape(positions, positions.shape().drop_last(given.rank) + own)));
    }
  }
  return entries;
}

Parts Interpreter::index(const Expr& expr) {
  const Expr& base = expr.operands[0];
  Bindings made;
  if (base.kind != Expr::Kind::variable) {
    for (const Value& value : evaluate(base)) made.emplace_back(whole(value), *lanes_);
  }
  const std::size_t leaves = base.type.members.empty() ? 1 : base.type.leaves().size();
  Parts parts;
  for (std::size_t i = 0; i < leaves; ++i) {
    const Binding& variable = made.empty() ? (*frame_)[base.slot + i] : made[i];
    parts.push_back(variable.load(*lanes_, subscript_of(expr, variable.shape(), true), outermost_));
  }
  return parts;
}

}  // namespace tracery::detail::inline stan
