#include "run/picks.h"

#include <algorithm>
#include <bitset>
#include <numeric>

#include "core/internal_ops.h"
#include "core/staging.h"
#include "core/storage.h"

namespace tracery::detail::inline stan {
namespace {

using AxisSet = std::bitset<Shape::max_rank>;

AxisSet long_axes(const Shape& shape) {
  AxisSet axes;
  for (int axis = 0; axis < shape.rank(); ++axis) axes[axis] = shape[shape.rank() - 1 - axis] != 1;
  return axes;
}

Shape without_ones(const Shape& shape) {
  Shape kept;
  for (const std::int64_t extent : shape) {
    if (extent != 1) kept.push_back(extent);
  }
  return kept;
}

// Moves the axes of x that are not of length one to `targets`, in an array of that shape.
Array arranged(const Array& x, const std::vector<int>& targets, const Shape& shape) {
  std::vector<std::int64_t> order(targets.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::int64_t i) { return targets[i]; });
  if (std::ranges::is_sorted(order)) return reshape(x, shape);
  return reshape(transpose(reshape(x, without_ones(x.shape())), order), shape);
}

// Whether they pick a block: each is a run, and no two go along one axis.
bool are_separate_runs(const Picks& picks) {
  AxisSet taken;
  for (const Pick& pick : picks) {
    const AxisSet own = long_axes(pick.shape());
    if (!pick.is_run() || (own & taken).any()) return false;
    taken |= own;
  }
  return true;
}

bool is_whole(const Pick& pick, std::int64_t size) {
  return pick.is_run() && pick.start == 0 && pick.step == 1 && pick.count == size;
}

// The array as rows, which leave out of the indices the last axes that are taken whole.
struct Rows {
  Rows(const Array& x, Picks picks) {
    int whole = 0;
    while (whole < x.rank() && picks.back().axis == whole &&
           is_whole(picks.back(), x.shape()[x.rank() - 1 - whole])) {
      picks.pop_back();
      ++whole;
    }
    const Shape lead = x.shape().drop_last(whole);
    row = x.shape().last(whole);
    array = reshape(x, Shape{lead.elements()} + row);
    const Array found = addresses_of(picks, lead);
    batch = found.shape().padded(std::max(found.rank(), whole)).drop_last(whole);
    indices = reshape(found, batch.elements() == 1 ? Shape() : Shape{batch.elements()});
  }

  Array spread(const Array& values) const {
    const Shape shape = batch + row;
    return reshape(broadcast_to(values, shape.padded(std::max(shape.rank(), values.rank()))),
                   indices.shape() + row);
  }

  Shape row;
  Shape batch;
  Array array;
  Array indices;
};

// Values for separate runs, with the axes of the array that they go into.
Array as_block(const Picks& picks, const Array& values) {
  const Shape shape = shape_of(picks);
  Shape block;
  std::vector<std::pair<int, int>> places;  // from the picks' axis to the block's
  for (const Pick& pick : picks) {
    if (pick.count != 1) places.emplace_back(pick.axis, std::ssize(picks) - 1 - block.rank());
    block.push_back(pick.count);
  }
  std::ranges::sort(places, std::greater());
  std::vector<int> targets(places.size());
  std::ranges::transform(places, targets.begin(), &std::pair<int, int>::second);
  return arranged(broadcast_to(values, shape.padded(std::max(shape.rank(), values.rank()))),
                  targets, block);
}

Array with_block(const Array& x, const Picks& picks, const Array& block, int axis = 0) {
  if (axis == x.rank()) return block;
  const Pick& pick = picks[axis];
  const std::int64_t end = pick.start + pick.count;
  std::vector<Array> parts{
      with_block(slice(x, {pick.start, end, 1, axis}), picks, block, axis + 1)};
  if (pick.start > 0) parts.insert(parts.begin(), slice(x, {0, pick.start, 1, axis}));
  if (end < x.shape()[axis]) parts.push_back(slice(x, {.start = end, .axis = axis}));
  return parts.size() == 1 ? parts[0] : concatenate(parts, axis);
}

}  // namespace

Pick Pick::of(const Array& indices) {
  if (!indices.is_concrete() || indices.size() == 0) return {.indices = indices};
  const Array distinct = without_repeats(indices);
  const auto numbers = distinct.integers();
  if (numbers.size() == 1) return {numbers[0]};
  const std::int64_t step = numbers[1] - numbers[0];
  const AxisSet axes = long_axes(distinct.shape());
  const auto breaks = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
  if (axes.count() > 1 || step == 0 ||
      std::ranges::adjacent_find(numbers, breaks) != numbers.end()) {
    return {.indices = distinct};
  }
  return {numbers[0], distinct.size(), std::countr_zero(axes.to_ulong()), step};
}

Shape Pick::shape() const {
  if (!is_run()) return indices.shape();
  return axis < 0 ? Shape() : Shape{count} + Shape().padded(axis);
}

Array Pick::positions() const {
  if (!is_run()) return indices;
  return axis < 0 ? Array(start) : reshape(arange(start, start + step * count, step), shape());
}

Shape shape_of(const Picks& picks) {
  Shape shape;
  for (const Pick& pick : picks) shape = broadcast_shapes(shape, pick.shape());
  return shape;
}

Array addresses_of(const Picks& picks, const Shape& shape) {
  Array known = 0;
  Array staged;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; stride *= shape[axis--]) {
    const Array term = stride == 1 ? picks[axis].positions() : picks[axis].positions() * stride;
    Array& total = term.is_concrete() ? known : staged;
    total = total.has_value() && !is_literal(total, 0) ? total + term : term;
  }
  return !staged.has_value() ? known : is_literal(known, 0) ? staged : staged + known;
}

Array picked(const Array& x, Picks picks) {
  const Shape shape = shape_of(picks);
  if (shape.elements() == 0) return zeros(shape, x.dtype());
  // The compiler follows the entries of an array in a loop only through one lookup.
  if (!std::ranges::all_of(picks, &Pick::is_concrete)) {
    const Rows rows(x, picks);
    return reshape(apply_op(Op::gather, {rows.array, rows.indices}), rows.batch + rows.row);
  }

  Array part = x;
  Picks lookups;
  Shape looked_up;
  Shape order;
  Shape sliced;
  std::vector<int> run_axes;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Pick& pick = picks[axis];
    const auto shares_axis = [&](const Pick& other) {
      return &other != &pick && (long_axes(other.shape()) & long_axes(pick.shape())).any();
    };
    if (!pick.is_run() || std::ranges::any_of(picks, shares_axis)) {
      lookups.push_back(pick);
      looked_up.push_back(x.shape()[axis]);
      order.push_back(axis);
      continue;
    }
    const std::int64_t end = pick.start + (pick.count - 1) * pick.step + (pick.step > 0 ? 1 : -1);
    part = slice(part, {pick.start, end < 0 ? std::nullopt : std::optional(end), pick.step, axis});
    sliced.push_back(axis);
    if (pick.count != 1) run_axes.push_back(pick.axis);
  }
  if (lookups.empty()) return arranged(part, run_axes, shape);

  part = transpose(part, order + sliced);
  part =
      reshape(part, Shape{looked_up.elements()} + without_ones(part.shape().last(sliced.rank())));
  const Array indices = addresses_of(lookups, looked_up);
  std::vector<int> targets;
  for (int axis = indices.rank() - 1; axis >= 0; --axis) {
    if (long_axes(indices.shape())[axis]) targets.push_back(axis);
  }
  targets.insert(targets.end(), run_axes.begin(), run_axes.end());
  return arranged(apply_op(Op::gather, {part, reshape(indices, without_ones(indices.shape()))}),
                  targets, shape);
}

Array replaced(const Array& x, const Picks& picks, const Array& values, bool may_repeat) {
  if (shape_of(picks).elements() == 0) return x;
  const bool is_block = are_separate_runs(picks) &&
                        std::ranges::all_of(picks, [](const Pick& pick) { return pick.step == 1; });
  if (is_block && shape_of(picks).elements() == x.size()) return as_block(picks, values);
  if (is_block && !(x.rank() == 1 && picks[0].count == 1))
    return with_block(x, picks, as_block(picks, values));

  const Rows rows(x, picks);
  const Array updates = rows.spread(values);
  if (rows.indices.rank() == 0 || may_repeat) {
    return reshape(rows.array.at(rows.indices).set(updates), x.shape());
  }
  if (rows.indices.is_concrete() && updates.size() == x.size()) {
    const Array sources = replace_row(rows.indices, rows.indices, arange(rows.indices.size()));
    const bool is_in_order = Pick::of(sources).is_run() && sources.integers()[0] == 0;
    return reshape(is_in_order ? updates : updates[sources], x.shape());
  }
  return reshape(replace_row(rows.array, rows.indices, updates), x.shape());
}

Array added(const Array& x, const Picks& picks, const Array& values) {
  if (shape_of(picks).elements() == 0) return x;
  if (are_separate_runs(picks)) return replaced(x, picks, picked(x, picks) + values, false);
  const Rows rows(x, picks);
  return reshape(apply_op(Op::scatter_add, {rows.array, rows.indices, rows.spread(values)}),
                 x.shape());
}

}  // namespace tracery::detail::inline stan
