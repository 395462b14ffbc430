// What the stepping methods take and give.
#pragma once

#include <functional>

#include "core/program.h"

namespace tracery::detail::inline core {

// What a method knows of the equation within one step.
struct StepProblem {
  std::function<Array(const Array& s, const Array& y)> rate;
  // What a value of the rate counts for in the method's sums.
  std::function<Array(const Array& rate)> counted;
  // Whether the rate is too large a program to be written out for each stage.
  bool is_large = false;
  // The length of the equation's own state, and how many times it has been differentiated. Rows of
  // sensitivities follow that state.
  std::int64_t own_size = 0;
  int order = 0;
};

struct TrialStep {
  Array next;
  Array error;  // an estimate, for each element
  Array last_rate;
  // Whether the step is long beside the fastest time scale of the equation.
  Array is_stiff;
};

}  // namespace tracery::detail::inline core
