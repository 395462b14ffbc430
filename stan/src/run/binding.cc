#include "run/binding.h"

#include <algorithm>
#include <bit>

#include "core/origin.h"
#include "core/storage.h"

namespace tracery::detail::inline stan {
namespace {

Picks with_lanes(const Lanes& lanes, const LaneAxes& axes, const Array& x,
                 const Subscript& entries) {
  const Shape own_lanes = x.shape().drop_last(static_cast<int>(entries.picks.size()));
  return joined(lanes.positions(axes, own_lanes, entries.shape.rank()), entries.picks);
}

void stage_picks(const Lanes& lanes, Picks& picks, int rank) {
  for (Pick& pick : picks) {
    if (lanes.stepping(pick.shape(), rank) != nullptr)
      pick = {.indices = lanes.staged(pick.positions(), rank)};
  }
}

}  // namespace

// In the layout of the lanes that write.
struct Binding::Write {
  Picks picks;
  Array values;
  Array active;  // no value unless some lanes must leave their entries alone
};

Subscript Subscript::all_of(const Shape& shape) {
  Subscript entries{.shape = shape};
  for (int axis = 0; axis < shape.rank(); ++axis)
    entries.picks.push_back({0, shape[axis], shape.rank() - 1 - axis});
  return entries;
}

Value Binding::undefined(const Shape& shape, DType dtype) {
  return {full(shape, dtype == DType::f64 ? Array(not_a_number) : astype(INT32_MIN, dtype)),
          shape.rank()};
}

bool Binding::is_at_home(const Lanes& lanes) const {
  const auto used = static_cast<std::size_t>(array_.rank() - rank_);
  return std::equal(axes_.begin(), axes_.begin() + static_cast<std::ptrdiff_t>(used),
                    lanes.axes().begin());
}

void Binding::note(const Lanes& lanes, const Subscript& entries, bool writes) const {
  for (const std::shared_ptr<Conflicts>& conflicts : sharers_) {
    if (conflicts) conflicts->note(lanes, entries.picks, shape(), entries.shape.rank(), writes);
  }
}

void Binding::require_written(const Lanes& lanes, const Subscript& entries) const {
  if (!written_.has_value() || known_true(written_)) return;
  if (std::ranges::all_of(entries.picks, &Pick::is_concrete) &&
      known_true(picked(written_, with_lanes(lanes, axes_, written_, entries)))) {
    return;
  }
  const auto own = std::ranges::find(axes_.rbegin(), axes_.rend(), nullptr, &LaneAxis::steps);
  throw Unfit{own->id, "a turn reads what the one before it wrote"};
}

// Only a write that surely happens at every step of any scan counts.
void Binding::mark_written(const Lanes& lanes, const Subscript& entries) {
  if (!written_.has_value() || known_true(written_)) return;
  if (lanes.masks() > masks_ || !std::ranges::all_of(entries.picks, &Pick::is_concrete) ||
      lanes.stepping(shape_of(entries.picks), entries.shape.rank()) != nullptr) {
    return require_written(lanes, entries);
  }
  Binding marks;
  marks.array_ = written_;
  marks.rank_ = rank_;
  marks.axes_ = axes_;
  marks.masks_ = masks_;
  marks.store(lanes, entries, {full(entries.shape, true), entries.shape.rank()});
  written_ = marks.array_;
}

Value Binding::load(const Lanes& lanes, const Subscript& entries, const Stage* outermost) const {
  note(lanes, entries, false);
  require_written(lanes, entries);
  const int rank = entries.shape.rank();
  Picks picks = with_lanes(lanes, axes_, array_, entries);
  lanes.require_room(static_cast<double>(shape_of(picks).elements()), array_.size());
  // What no scan has made is picked for all steps at once, outside the scans.
  const bool is_outside = array_.is_concrete() || (outermost != nullptr && outermost->owns(array_));
  if (!is_outside || !std::ranges::all_of(picks, &Pick::is_concrete))
    stage_picks(lanes, picks, rank);
  Array found = picked(array_, std::move(picks));
  if (!found.is_concrete()) found = lanes.staged(found, rank);
  return {trimmed(broadcast_to(found, broadcast_shapes(found.shape(), entries.shape)), rank), rank,
          entries.length};
}

Value Binding::load(const Lanes& lanes) const {
  if (!is_shared() && !written_.has_value() && is_at_home(lanes)) return {array_, rank_};
  return load(lanes, Subscript::all_of(shape()), nullptr);
}

Binding::Write Binding::prepare(const Lanes& lanes, const Subscript& entries, const Value& value,
                                bool adds) {
  note(lanes, entries, true);
  const int rank = entries.shape.rank();
  Write write{entries.picks, value.widened(rank), {}};
  if (lanes.masks() > masks_) write.active = Value{lanes.active()}.widened(rank);

  const auto each_array = [&](const auto& act) {
    act(write.values);
    if (write.active.has_value()) act(write.active);
  };
  bool is_known = array_.is_concrete() && std::ranges::all_of(write.picks, &Pick::is_concrete);
  each_array([&](const Array& x) { is_known = is_known && x.is_concrete(); });
  if (!is_known) {
    // Staging goes by the lanes' axes, and the variable's steps are in the same places among those.
    array_ = lanes.staged(array_, rank_);
    stage_picks(lanes, write.picks, rank);
    each_array([&](Array& x) { x = lanes.staged(x, rank); });
  }

  // It gets a lane axis once its lanes would come to differ.
  Shape varying = shape_of(write.picks);
  each_array([&](const Array& x) { varying = broadcast_shapes(varying, x.shape()); });
  const auto slots = static_cast<int>(lanes.axes().size());
  const Shape spread = varying.padded(rank + slots);
  Shape wide = array_.shape().padded(rank_ + static_cast<int>(axes_.size()));
  for (int slot = 0; slot < std::ssize(axes_); ++slot) {
    const bool differs = axes_[slot] != lanes.axes()[slot] || spread[slots - 1 - slot] != 1;
    if (differs) wide[axes_.size() - 1 - slot] = axes_[slot].length;
  }
  if (wide.elements() != array_.size()) {
    lanes.require_room(static_cast<double>(wide.elements()));
    array_ = trimmed(broadcast_to(array_, wide), rank_);
  }
  write.picks = joined(lanes.positions(axes_, array_.shape().drop_last(rank_), rank), write.picks);

  // Lanes that share an entry add to it together. Otherwise there is just one, or a conflict.
  const Shape reached = shape_of(write.picks).padded(rank + slots);
  if (adds && write.active.has_value())
    write.values = where(std::exchange(write.active, {}), write.values, 0);
  for (int slot = 0; adds && slot < slots; ++slot) {
    const LaneAxis& axis = lanes.axes()[slot];
    if (axis.steps != nullptr || reached[slots - 1 - slot] != 1 || axis.length == 1) continue;
    if (slot < std::ssize(axes_) && axes_[slot] == axis) continue;
    const int along = write.values.rank() - 1 - rank - slot;
    write.values = along >= 0 && write.values.shape()[along] != 1
                       ? trimmed(sum(write.values, along, true), rank)
                       : write.values * axis.length;
  }
  return write;
}

// Filling a known array entry by entry must not copy it each time.
void Binding::overwrite(const Picks& picks, const Array& values, bool adds) {
  const ArrayNode& node = node_of(array_);
  if (node.data != own_memory_ || ArrayAccess::pointer(array_).use_count() > 1 ||
      node.owner.use_count() != 1 || node.strides != row_major_strides(node.type.shape)) {
    const NewArray copy(node.type);
    std::copy_n(packed_words(array_), array_.size(), copy.words);
    own_memory_ = copy.words;
    array_ = copy.array;
  }
  Word* words = const_cast<Word*>(own_memory_);
  const Array addresses = addresses_of(picks, array_.shape());
  const Shape shape = broadcast_shapes(addresses.shape(), values.shape());
  const Array spread = broadcast_to(values, shape);
  const Array places = broadcast_to(addresses, shape);
  const Word* value = packed_words(spread);
  const bool is_real = array_.dtype() == DType::f64;
  for (const std::int64_t address : places.integers()) {
    Word& entry = words[address];
    entry = !adds ? *value
            : is_real
                ? std::bit_cast<Word>(std::bit_cast<double>(entry) + std::bit_cast<double>(*value))
                : static_cast<Word>(static_cast<std::uint64_t>(entry) + *value);
    ++value;
  }
}

void Binding::store(const Lanes& lanes, const Subscript& entries, const Value& value) {
  if (value.shape() != entries.shape) {
    fail("cannot assign a value of size ", value.shape(), " to one of size ", entries.shape);
  }
  mark_written(lanes, entries);
  auto [picks, values, active] = prepare(lanes, entries, value, false);
  const Shape reached = shape_of(picks);
  if (active.has_value() && entries.may_repeat && reached.elements() > 1) {
    // The idle lanes write to a spare entry, where they cannot undo another lane's write.
    const Array places = where(active, addresses_of(picks, array_.shape()), array_.size());
    const Array longer = concatenate({reshape(array_, {-1}), zeros({1}, array_.dtype())});
    const Array spread = broadcast_to(places, broadcast_shapes(places.shape(), values.shape()));
    array_ = reshape(longer.at(spread).set(values).slice(0, array_.size()), array_.shape());
    return;
  }
  if (active.has_value()) values = where(active, values, picked(array_, picks));
  const bool is_known = array_.is_concrete() && values.is_concrete() &&
                        std::ranges::all_of(picks, &Pick::is_concrete);
  if (is_known &&
      !(reached.elements() == array_.size() && std::ranges::all_of(picks, &Pick::is_run))) {
    overwrite(picks, values, false);
  } else {
    array_ = replaced(array_, picks, values, entries.may_repeat);
  }
}

void Binding::store(const Lanes& lanes, const Value& value) {
  const bool fits = !has_value() || (lanes.masks() == masks_ && shape() == value.shape());
  if (fits && axes_ == lanes.axes() && !is_shared()) {
    array_ = value.array;
    if (written_.has_value()) written_ = full(shape(), true);
    return;
  }
  if (!has_value()) array_ = undefined(value.shape(), value.array.dtype()).array;
  store(lanes, Subscript::all_of(shape()), value);
}

void Binding::add(const Lanes& lanes, const Subscript& entries, const Value& value) {
  if (value.rank > 0) require_same_shape({zeros(entries.shape), value.rank}, value);
  require_written(lanes, entries);
  const auto [picks, terms, active] = prepare(lanes, entries, value, true);
  const Array values = astype(terms, array_.dtype());
  if (array_.size() > 1 && array_.is_concrete() && values.is_concrete() &&
      std::ranges::all_of(picks, &Pick::is_concrete)) {
    overwrite(picks, values, true);
  } else {
    array_ = trimmed(added(array_, picks, values), rank_);
  }
}

Binding Binding::scratch(const Lanes& lanes) const {
  Binding copy(undefined(shape(), array_.dtype()), lanes);
  copy.written_ = full(shape(), false);
  return copy;
}

void Binding::take_last(const Lanes& outer, const Binding& scratch) {
  const int rank = rank_ + static_cast<int>(scratch.axes_.size());
  const Array written = reshape(scratch.written_, scratch.written_.shape().padded(rank));
  const Array values = reshape(scratch.array_, scratch.array_.shape().padded(rank));
  if (known_false(written)) return;
  Value last{values[-1], rank_};
  if (values.shape()[0] > 1 && !known_true(written[-1] == any(written, 0))) {
    const Array turns =
        reshape(arange(written.shape()[0]), written.shape().first(1) + Shape().padded(rank - 1));
    last.array = take_along_axis(values, max(where(written, turns, 0), 0, true), 0)[0];
  }
  last.array = trimmed(last.array, rank_);
  if (const Array is_set = any(written, 0); !known_true(is_set)) {
    std::array both{last, load(outer)};
    outer.unify(both);
    last.array = where(is_set, both[0].array, both[1].array);
  }
  store(outer, last);
}

Array Binding::carried(const Lanes& lanes) const {
  const Array step = lanes.staged(array_, rank_);
  const Shape whole = Lanes::shape_of(axes_, false) + shape();
  lanes.require_room(static_cast<double>(whole.elements()), step.size());
  return broadcast_to(trimmed(step, rank_), whole);
}

void Binding::enter_loop(const Lanes& outer, const Lanes& inner, const Array& carry) {
  if (axes_ == outer.axes() && !is_shared()) axes_ = inner.axes();
  array_ = carry;
}

void Binding::leave_loop(const Binding& before, const Array& result) {
  axes_ = before.axes_;
  array_ = result;
}

}  // namespace tracery::detail::inline stan
