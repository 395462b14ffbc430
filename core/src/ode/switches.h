// Finds the switches in the program of a rate, and runs it with each held in a given mode.
//
// A switch is a comparison, a rounding or a kink whose argument moves with the time or the state.
// The mode of a rounding is the whole number that it gives. Comparisons and kinks of the same two
// values share a mode, which is 0 if the first is less, 1 if it is greater, and one half for a tie.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline core {

struct SwitchModes {
  // With no value, each switch takes the mode in which its argument lies.
  Array held{};
  // If these are given, so does each switch whose argument differs from them.
  Array earlier_arguments{};
  // Between two simultaneous switches, an index may be out of range. This flag clips it.
  Array clips_indices = true;
};

// Vectors, which may be empty.
struct RateReading {
  Array rate;
  // For each switch: its argument, how far that is from either end of the mode, and the mode.
  Array arguments, above_lower, below_upper, modes;
  // The arguments that move with the time, of functions that level off far from zero, and of those
  // that may do anything within a change of about one.
  Array levels, phases;
  // For each switch, whether the rate may jump there as the state moves.
  Flags is_threshold;
};

// `rate` takes the time and the state. The switches in branches are found once those are inlined.
RateReading read_rate(const Closure& rate, const Array& t, const Array& y,
                      const SwitchModes& modes);
Closure without_branches(const Closure& rate);

}  // namespace tracery::detail::inline core
