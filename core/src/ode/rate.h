// A user's rate as a hybrid system.
#pragma once

#include "ode/flow.h"
#include "ode/switches.h"

namespace tracery::detail::inline core {

// One interval between two of the times, along which s runs from 0 to 1.
struct OdeInterval {
  Array begin;
  Array span;

  Array time(const Array& s) const { return begin + s * span; }
};

// Where the rates on both sides of a threshold lead back to it, the state slides along it, with the
// mixture of the two that keeps it there (Filippov). Its mode is then a quarter above the lower
// one.
class HybridRate {
 public:
  // `rate` takes the time and the state.
  explicit HybridRate(const Closure& rate);

  OdeMemory first_memory(const Array& t, const Array& y) const;
  OdeParts parts(const OdeInterval& interval, const OdePoint& at) const;

 private:
  struct Mixture {
    Array rate;
    Array shares{};  // of the upper mode, for each threshold
  };

  // With each sliding switch in its lower mode.
  RateReading read(const Array& t, const Array& y, const Array& modes,
                   const Array& clips_indices = true) const;
  Mixture mix(const Array& t, const Array& y, const Array& modes, const Array& clips_indices) const;
  // The change of the switches' arguments along tangents of t and y.
  Array drift(const Array& t, const Array& y, const Array& modes, Arrays tangents) const;
  Array next_modes(const OdeInterval& interval, const OdePoint& at) const;
  Array longest_step(const OdeInterval& interval, const OdePoint& at) const;

  Closure plain_;
  Closure inlined_;
  std::int64_t switches_ = 0;
  Array thresholds_;  // their positions among the switches; no value if there is none
  bool is_paced_ = false;
};

}  // namespace tracery::detail::inline core
