#include "run/lanes.h"

#include <algorithm>

namespace tracery::detail::inline stan {
namespace {

std::int64_t extent_at(const Shape& shape, int from_last) {
  return from_last < shape.rank() ? shape[shape.rank() - 1 - from_last] : 1;
}

}  // namespace

Array trimmed(const Array& x, int rank) {
  int ones = 0;
  while (ones < x.rank() - rank && x.shape()[ones] == 1) ++ones;
  return ones == 0 ? x : reshape(x, x.shape().drop_first(ones));
}

Shape Lanes::shape_of(const LaneAxes& axes, bool with_steps) {
  Shape shape;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const std::int64_t length = with_steps || axis->steps == nullptr ? axis->length : 1;
    if (length != 1 || !shape.empty()) shape.push_back(length);
  }
  return shape;
}

Lanes Lanes::with_axis(std::int64_t length, Loop* steps) const {
  Lanes inner = *this;
  if (steps == nullptr && !first_parallel_) inner.first_parallel_ = next_id_;
  inner.axes_.push_back({inner.next_id_++, length, steps});
  return inner;
}

Lanes Lanes::masked(const Array& flags) const {
  Lanes inner = *this;
  ++inner.masks_;
  inner.active_ = flags;
  if (active_.has_value()) {
    const auto [outer, own] = unified(active_, flags);
    inner.active_ = outer && own;
  }
  return inner;
}

Lanes Lanes::selected(const Array& flags) const {
  // In the order in which a loop would reach them, which is mostly that of their data.
  const Array in_order = transpose(flags);
  std::vector<std::int64_t> chosen;
  for (std::int64_t i = 0; const std::int64_t flag : in_order.integers()) {
    if (flag != 0) chosen.push_back(i);
    ++i;
  }
  int place = 0;
  while (in_order.shape()[place] == 1) ++place;

  Lanes inner = *this;
  Array rest = reshape(array(chosen), Shape{chosen.size()} + Shape().padded(place));
  for (int slot = in_order.rank() - 1; slot >= place; --slot) {
    const std::int64_t length = in_order.shape()[slot];
    if (length == 1) continue;
    inner.retired_[axes_[slot].id] = slot == place ? rest : rest % length;
    inner.axes_[slot] = {inner.next_id_++, slot == place ? std::ssize(chosen) : 1};
    if (slot > place) rest = floor_divide(rest, length);
  }
  const auto moved = [&](const Array& x) {
    return picked(x, inner.positions(axes_, x.shape(), 0));
  };
  for (const auto& [id, positions] : retired_) inner.retired_[id] = moved(positions);
  if (active_.has_value()) inner.active_ = moved(active_);
  return inner;
}

Pick Lanes::position(int axis, int rank) const {
  const auto live = std::ranges::find(axes_, axis, &LaneAxis::id);
  if (live == axes_.end()) {
    const auto retired = retired_.find(axis);
    return Pick::of(Value{retired->second}.widened(rank));
  }
  return {0, live->length, rank + static_cast<int>(live - axes_.begin())};
}

Picks Lanes::positions(const LaneAxes& axes, const Shape& lanes, int rank) const {
  Picks picks;
  for (int slot = lanes.rank() - 1; slot >= 0; --slot) {
    picks.push_back(extent_at(lanes, slot) == 1 ? Pick() : position(axes[slot].id, rank));
  }
  return picks;
}

const LaneAxis* Lanes::stepping(const Shape& shape, int rank) const {
  for (int slot = 0; slot < std::ssize(axes_); ++slot) {
    if (axes_[slot].steps != nullptr && extent_at(shape, rank + slot) != 1) return &axes_[slot];
  }
  return nullptr;
}

Array Lanes::staged(const Array& x, int rank) const {
  Array step = x;
  while (const LaneAxis* axis = stepping(step.shape(), rank)) {
    const int along = step.rank() - 1 - rank - static_cast<int>(axis - axes_.data());
    const Shape shape = step.shape().with(along, 1);
    // A scalar is the form that the compiler's passes know best.
    Shape series{axis->length};
    for (const std::int64_t extent : shape) {
      if (extent != 1) series.push_back(extent);
    }
    step = trimmed(reshape(axis->steps->element(reshape(moveaxis(step, along, 0), series)), shape),
                   rank);
  }
  return step;
}

void Lanes::unify(std::span<Value> values) const {
  if (std::ranges::all_of(values, [](const Value& value) { return value.array.is_concrete(); }))
    return;
  for (Value& value : values) value.array = staged(value.array, value.rank);
}

std::pair<Array, Array> Lanes::unified(const Array& a, const Array& b) const {
  if (a.is_concrete() && b.is_concrete()) return {a, b};
  return {staged(a), staged(b)};
}

void Lanes::require_room(double elements, std::int64_t source) const {
  if (axes_.empty() || elements <= static_cast<double>(std::max(most_lane_elements, source)))
    return;
  throw Unfit{first_parallel_.value_or(axes_[0].id), "its turns need too much memory"};
}

void Lanes::require_little_padding(const Array& counts) const {
  constexpr double harmless_waste = 4096;
  if (counts.size() == 1 || stepping(counts.shape(), 0) != nullptr) return;
  const double padded = max(counts).item() * static_cast<double>(counts.size());
  if (padded <= 4 * sum(counts).item() + harmless_waste) return;
  // Within a group, no count is 4 times another.
  throw Uneven{astype(log2(counts + 0.5) / 2 + 1, DType::i64)};
}

}  // namespace tracery::detail::inline stan
