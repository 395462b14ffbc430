// The turns of the loops around a statement, which run at once. Each loop gives values one more
// axis on the left, so whatever does not change with a loop is computed once.
//
// The steps of a scan are such an axis too, but only for what the data give. That is computed for
// all steps at once, and enters the scan as a series where it meets a symbolic value.
#pragma once

#include <map>

#include "core/control.h"
#include "library/value.h"
#include "run/picks.h"

namespace tracery::detail::inline stan {

struct LaneAxis {
  int id = 0;
  std::int64_t length = 1;
  Loop* steps = nullptr;

  bool operator==(const LaneAxis&) const = default;
};

using LaneAxes = std::vector<LaneAxis>;  // outermost first, and so from the right

// Thrown where a loop turns out to need another way of running.
struct Unfit {
  int axis;
  const char* reason;
};

// Thrown where lanes must be run in groups, of those with equal keys.
struct Uneven {
  Array keys;
};

// No value may grow past this by its lanes.
inline constexpr std::int64_t most_lane_elements = std::int64_t{1} << 26;

class Lanes {
 public:
  const LaneAxes& axes() const { return axes_; }
  // False in the lanes of a branch that is not taken; no value if there are none.
  const Array& active() const { return active_; }
  int masks() const { return masks_; }
  bool is_selection() const { return !retired_.empty(); }
  // Whether an axis was made by the time that these lanes were.
  bool has(int axis) const { return axis < next_id_; }
  // The id of the outermost loop whose turns run side by side.
  std::optional<int> first_parallel() const { return first_parallel_; }
  // Steps count as one lane, unless `with_steps`.
  Shape shape(bool with_steps = false) const { return shape_of(axes_, with_steps); }
  static Shape shape_of(const LaneAxes& axes, bool with_steps);

  Lanes with_axis(std::int64_t length, Loop* steps = nullptr) const;
  Lanes masked(const Array& flags) const;
  // Just the lanes whose flag is set, as one axis. The flags are concrete, and the same at all
  // steps.
  Lanes selected(const Array& flags) const;

  // Where each lane stands along an axis of these lanes or of those that they were selected from,
  // as a pick for values with so many own axes.
  Pick position(int axis, int rank) const;
  // For the lane axes of an array that was made in other lanes.
  Picks positions(const LaneAxes& axes, const Shape& lanes, int rank) const;

  // A scan along whose steps an array of this shape differs, or null.
  const LaneAxis* stepping(const Shape& shape, int rank) const;
  // With just the current step of each scan.
  Array staged(const Array& x, int rank = 0) const;
  // Stages them all if one is symbolic.
  void unify(std::span<Value> values) const;
  std::pair<Array, Array> unified(const Array& a, const Array& b) const;

  // Throws Unfit if these lanes would make an array of so many elements out of a smaller one.
  void require_room(double elements, std::int64_t source = 0) const;
  // Throws Uneven if padding each lane's count to the greatest would waste much.
  void require_little_padding(const Array& counts) const;

 private:
  LaneAxes axes_;
  std::map<int, Array> retired_;  // positions along the axes that selections have replaced
  Array active_;
  int masks_ = 0;
  int next_id_ = 0;
  std::optional<int> first_parallel_;
};

// Without the lane axes of length one at its front.
Array trimmed(const Array& x, int rank);

}  // namespace tracery::detail::inline stan
