// One step of Rodas4P, a linearly implicit pair of orders 4 and 3 for stiff equations (Steinebach,
// 1995).
#pragma once

#include "ode/trial_step.h"

namespace tracery::detail::inline core {

// Each step inverts a dense matrix with a row for each element of the own state.
inline constexpr std::int64_t most_stiff_states = 1000;

// About how many explicit steps take as long as one of these.
inline double rosenbrock_cost(std::int64_t own_size) {
  const auto size = static_cast<double>(own_size);
  return 1 + size / 8 + size * size / 500;
}

TrialStep rosenbrock(const StepProblem& problem, const Array& s, const Array& y, const Array& step);

}  // namespace tracery::detail::inline core
