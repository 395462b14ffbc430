// The Dormand-Prince pair of orders 5 and 4 (1980), with step size control.
#include <tracery/core/ops.h>

#include <cmath>

#include "core/src/control/loop.h"
#include "core/src/control/ode.h"

namespace tracery::detail {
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

}  // namespace

Leaves integrate(const Call& call, const Runner& runner) {
  const OdeOptions options = ode_options(call.attributes);
  const OdeRate rate = ode_rate(call, runner);
  const Array first_rate = rate(0.0, call[0]);

  Loop loop(0);
  loop.carry(all(isfinite(first_rate)));
  const Array s = loop.carry(0.0);
  const Array y = loop.carry(call[0]);
  const Array proposed = loop.carry(call[1]);
  Leaves rates{loop.carry(first_rate)};

  const Array is_last = proposed >= 1.0 - s;
  const Array step = where(is_last, 1.0 - s, proposed);
  Array next;
  for (std::size_t stage = 1; stage < stages; ++stage) {
    next = y + step * combine(tableau[stage], rates);
    rates.push_back(rate(s + nodes[stage] * step, next));
  }
  const Array tolerance = options.atol + options.rtol * maximum(abs(y), abs(next));
  const Array error = max(abs(step * combine(error_weights, rates)) / tolerance);
  const Array accepted = error <= 1.0;
  const Array resized = step * where(isnan(error), 0.2, clip(0.9 * pow(error, -0.2), 0.2, 10.0));
  const Array reached = where(accepted, where(is_last, 1.0, s + step), s);
  // A step cut short by the end says little about the size that the next interval can take.
  const Array following = where(accepted && is_last, maximum(resized, proposed), resized);
  const Array goes_on =
      reached < 1.0 && loop.position() + 1 < options.max_steps && following > 1e-16;

  const Leaves last =
      loop.finish_while(Leaves{goes_on, reached, where(accepted, next, y), following,
                               where(accepted, rates.back(), rates.front())});
  return {where(last[1] == 1.0, last[2], NAN), last[3]};
}

}  // namespace tracery::detail
