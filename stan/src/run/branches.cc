// A branch on the data runs each side on just its own lanes. Any other runs both sides in all
// lanes, and masks what they do.

#include <algorithm>

#include "run/interpreter.h"

namespace tracery::detail::inline stan {

void Interpreter::restore(const Snapshot& saved) {
  *frame_ = saved.frame;
  outcome_ = saved.outcome;
  jacobian_ = saved.jacobian;
  unrolled_turns_ = saved.unrolled_turns;
}

void Interpreter::within(const Lanes& lanes, const Action& body) {
  const Temporarily entered(lanes_, &lanes);
  const Snapshot before = snapshot();
  Array keys;
  try {
    return body();
  } catch (const Uneven& uneven) {
    keys = uneven.keys;
  }
  if (const LaneAxis* axis = lanes.stepping(keys.shape(), 0)) {
    throw Unfit{axis->id, "a size changes from one turn to the next"};
  }
  restore(before);
  for (const std::int64_t key : std::set(keys.integers().begin(), keys.integers().end())) {
    within(lanes.selected(keys == key), body);
  }
}

void Interpreter::branch(const Array& flags, const Action& body) {
  if (flags.is_concrete()) {
    if (flags.size() == 1) return flags.integers()[0] != 0 ? body() : void();
    if (known_false(flags) || known_false(where_active(flags))) return;
    if (known_true(flags) || known_false(where_active(!flags))) return body();
    if (lanes_->stepping(flags.shape(), 0) == nullptr) return within(lanes_->selected(flags), body);
  }
  within(lanes_->masked(flags), body);
}

Parts Interpreter::choose(const Array& flags, const StanType& type,
                          const std::function<Parts(bool)>& side) {
  if (flags.is_concrete() && flags.size() == 1) return side(flags.integers()[0] != 0);
  Bindings results;
  for (const StanType& leaf : type.leaves()) results.emplace_back(Value{{}, leaf.rank()}, *lanes_);
  for (const bool taken : {true, false}) {
    branch(taken ? flags : !flags, [&] {
      const Parts parts = side(taken);
      for (std::size_t i = 0; i < parts.size(); ++i) results[i].store(*lanes_, whole(parts[i]));
    });
  }
  Parts chosen;
  for (const Binding& result : results) chosen.push_back(result.load(*lanes_));
  return chosen;
}

// As &&: `next` runs only where the flags are set.
Array Interpreter::and_then(const Array& flags, const std::function<Array()>& next) {
  return choose(flags, int_type,
                [&](bool taken) { return Parts{{taken ? next() : Array(false)}}; })[0]
      .array;
}

}  // namespace tracery::detail::inline stan
