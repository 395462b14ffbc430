// A variable of the running program, which lanes read and write.
#pragma once

#include <memory>

#include "run/conflicts.h"

namespace tracery::detail::inline stan {

// The entries that some indices pick.
struct Subscript {
  Picks picks{};   // for each of a variable's own axes
  Shape shape{};   // of what they give in one lane
  Array length{};  // as a Value has it
  bool may_repeat = false;

  static Subscript all_of(const Shape& shape);
};

class Binding {
 public:
  Binding() = default;
  // Each of the lanes has its own. Without a value, it takes the size of the first that it is
  // given.
  Binding(const Value& value, const Lanes& lanes)
      : array_(value.array), rank_(value.rank), axes_(lanes.axes()), masks_(lanes.masks()) {}
  // As Stan leaves it: NaN, or the lowest int.
  static Value undefined(const Shape& shape, DType dtype);

  bool has_value() const { return array_.has_value(); }
  bool is_concrete() const { return !has_value() || array_.is_concrete(); }
  const Array& array() const { return array_; }
  Shape shape() const { return array_.shape().last(rank_); }

  // `outermost` is the stage around all loops, if there is one.
  Value load(const Lanes& lanes, const Subscript& entries, const Stage* outermost) const;
  Value load(const Lanes& lanes) const;
  void store(const Lanes& lanes, const Subscript& entries, const Value& value);
  void store(const Lanes& lanes, const Value& value);
  void add(const Lanes& lanes, const Subscript& entries, const Value& value);

  // While the turns of a loop all write to this one variable. Null if they cannot conflict.
  void share(std::shared_ptr<Conflicts> conflicts) { sharers_.push_back(std::move(conflicts)); }
  void end_sharing() { sharers_.pop_back(); }
  bool is_shared() const { return !sharers_.empty(); }

  // A copy for each turn of the innermost loop of `lanes`, which the turn must write before it
  // reads.
  Binding scratch(const Lanes& lanes) const;
  // Takes what the last turns left in that copy.
  void take_last(const Lanes& outer, const Binding& scratch);

  // Its value as a staged loop carries it, and how it goes in, goes round and comes out.
  Array carried(const Lanes& lanes) const;
  void enter_loop(const Lanes& outer, const Lanes& inner, const Array& carry);
  void leave_loop(const Binding& before, const Array& result);

 private:
  struct Write;

  Write prepare(const Lanes& lanes, const Subscript& entries, const Value& value, bool adds);
  void note(const Lanes& lanes, const Subscript& entries, bool writes) const;
  void require_written(const Lanes& lanes, const Subscript& entries) const;
  void mark_written(const Lanes& lanes, const Subscript& entries);
  void overwrite(const Picks& picks, const Array& values, bool adds);
  bool is_at_home(const Lanes& lanes) const;

  Array array_;
  int rank_ = 0;
  LaneAxes axes_;  // that its lane axes stand for
  int masks_ = 0;  // of the lanes in which it was declared
  std::vector<std::shared_ptr<Conflicts>> sharers_;
  Array written_;                             // of a scratch copy
  const std::int64_t* own_memory_ = nullptr;  // that it allocated, and so may change
};

}  // namespace tracery::detail::inline stan
