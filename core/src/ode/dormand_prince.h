// One step of the Dormand-Prince pair of orders 5 and 4 (1980).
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
};

struct TrialStep {
  Array next;
  Array error;  // an estimate, for each element
  Array last_rate;
};

TrialStep dormand_prince(const StepProblem& problem, const Array& s, const Array& y,
                         const Array& first_rate, const Array& step);
// The size for the next attempt, given the error as a multiple of the tolerance.
Array dormand_prince_resize(const Array& step, const Array& error);

}  // namespace tracery::detail::inline core
