// Finds where the guards of a flow turn negative, and takes the flow across.
#pragma once

#include "ode/flow.h"

namespace tracery::detail::inline core {

// What a step that has been tried did to the guards.
struct Overshoot {
  Array happened;
  Array shorter_step;  // ends just before the crossing
  Array guard;         // one that is crossed at the very start of the step, or else -1
};

// The guards as they are seen from one point. Steps approach a switch by Newton's method, from the
// side on which the modes hold, and the last small distance is one step of Euler's method.
class Outlook {
 public:
  // `at.guard` is one that an overshoot has shown to be crossed here, or else -1.
  Outlook(const OdeFlow& flow, const OdePoint& at, const Array& rate);

  // The latest s at which a step may take the rate, for a switch may lie at the very end.
  Array last_time() const { return 1.0 - resolution_; }
  // Whether a switch comes before any further step.
  const Array& is_due() const { return is_due_; }
  // The point just after that switch.
  OdePoint cross() const;

  // The longest step that is expected to cross no guard.
  Array clear_distance() const;
  Overshoot overshoot(const OdePoint& to, const Array& step) const;

 private:
  Array guards_ahead(const Array& distance) const;
  // A switch at the end belongs to the next interval, since the rate may not exist beyond it.
  Array is_inside(const Array& distance) const { return at_.s + distance < 1.0 - near_; }

  const OdeFlow& flow_;
  OdePoint at_;
  Array rate_;
  Array resolution_;
  Array near_;  // the longest distance for Euler's method
  Array guards_, slopes_, curvatures_;
  Array distances_;  // of the guards that are due, and otherwise infinity
  Array is_due_;
};

}  // namespace tracery::detail::inline core
