#include "ode/dormand_prince.h"

#include <tracery/core/ops.h>

#include <array>

#include "core/control.h"

namespace tracery::detail::inline core {
namespace {

constexpr std::size_t stages = 7;
using Weights = std::array<double, stages>;

constexpr Weights nodes{0, 1.0 / 5, 3.0 / 10, 4.0 / 5, 8.0 / 9, 1, 1};
// The last row is the step itself, so its rate is the first of the next step.
constexpr std::array<Weights, stages> tableau{{
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
}};
constexpr Weights error_weights{71.0 / 57600,      0,          -71.0 / 16695, 71.0 / 1920,
                                -17253.0 / 339200, 22.0 / 525, -1.0 / 40};

Array combine(const Weights& weights, const Leaves& rates) {
  Array total = 0.0;
  for (std::size_t k = 0; k < rates.size(); ++k) {
    if (weights[k] != 0) total += weights[k] * rates[k];
  }
  return total;
}

// The last two stages are at the same time, so their differences tell the steepest slope of the
// rate in the state (Hairer and Wanner, 1996). The method is unstable once that slope times the
// step is 3.3, and accuracy alone keeps it well below 1.
Array is_stiff(const StepProblem& problem, const Array& y, const Array& next,
               const Array& state_change, const Array& rate_change, const Array& step) {
  const auto own = [&](const Array& x) { return abs(x.slice(0, problem.own_size)); };
  const Array weights = 1.0 / (own(y) + own(next) + 1e-280);
  return abs(step) * sum(weights * own(rate_change)) > 1.5 * sum(weights * own(state_change));
}

TrialStep written_out(const StepProblem& problem, const Array& s, const Array& y,
                      const Array& first_rate, const Array& step) {
  Leaves rates{problem.counted(first_rate)};
  TrialStep trial;
  Array before;
  for (std::size_t stage = 1; stage < stages; ++stage) {
    before = trial.next;
    trial.next = y + step * combine(tableau[stage], rates);
    trial.last_rate = problem.rate(s + nodes[stage] * step, trial.next);
    rates.push_back(problem.counted(trial.last_rate));
  }
  trial.error = step * combine(error_weights, rates);
  trial.is_stiff = is_stiff(problem, y, trial.next, trial.next - before,
                            rates[stages - 1] - rates[stages - 2], step);
  return trial;
}

TrialStep in_a_loop(const StepProblem& problem, const Array& s, const Array& y,
                    const Array& first_rate, const Array& step) {
  static const Array later_rows = [] {
    Leaves rows;
    for (std::size_t stage = 1; stage < stages; ++stage) rows.push_back(array(tableau[stage]));
    return stack(rows);
  }();
  static const Array later_nodes = array(nodes).slice(1, stages);
  static const Array errors = array(error_weights);
  const auto weighted = [&](const Array& weights, const Array& rates) {
    return step * sum(expand_dims(weights, 1) * rates, 0);
  };
  const Array rows = expand_dims(arange(stages), 1);
  const Array first = where(rows == 0, problem.counted(first_rate), 0.0);

  Loop loop(stages - 1);
  const Array rates = loop.carry(first);
  loop.carry(y);
  loop.carry(first_rate);
  const Array next = y + weighted(loop.element(later_rows), rates);
  const Array rate = problem.rate(s + loop.element(later_nodes) * step, next);
  const Array known = where(rows == loop.position() + 1, problem.counted(rate), rates);
  const Leaves last = loop.finish_scan(Leaves{known, next, rate}, {});
  return {last[1], weighted(errors, last[0]), last[2],
          is_stiff(problem, y, last[1], weighted(later_rows[-1] - later_rows[-2], last[0]),
                   last[0][-1] - last[0][-2], step)};
}

}  // namespace

TrialStep dormand_prince(const StepProblem& problem, const Array& s, const Array& y,
                         const Array& first_rate, const Array& step) {
  return (problem.is_large ? in_a_loop : written_out)(problem, s, y, first_rate, step);
}

Array resized_step(const Array& step, const Array& error, const Array& power) {
  return step * where(isnan(error), 0.2, clip(0.9 * pow(error, -1.0 / power), 0.2, 10.0));
}

}  // namespace tracery::detail::inline core
