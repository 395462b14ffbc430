#include "mcmc/trajectory/refined_step.h"

#include <algorithm>
#include <cmath>

namespace tracery::mcmc {

// The range of the energies is the same in both directions. The finest path counts as accurate,
// or a jump in the density could never be crossed.
StepRefiner::Path StepRefiner::follow(const Integrator& integrator, const PhasePoint& from,
                                      double step, int halvings, PhasePoint& to, int& gradients) {
  double lowest = from.energy;
  double highest = from.energy;
  const PhasePoint* previous = &from;
  for (int left = 1 << halvings; left > 0; --left) {
    PhasePoint& next = left % 2 == 1 ? to : spare_;
    integrator.step(evaluator_, *previous, std::ldexp(step, -halvings), next);
    gradients += integrator.gradients();
    if (!std::isfinite(next.energy)) {
      if (&next != &to) to = next;
      return Path::broken;
    }
    lowest = std::min(lowest, next.energy);
    highest = std::max(highest, next.energy);
    if (highest - lowest > tolerance && halvings < most_halvings) return Path::coarse;
    previous = &next;
  }
  return Path::accurate;
}

StepRefiner::Outcome StepRefiner::refine(const Integrator& integrator, const PhasePoint& from,
                                         double step, PhasePoint& to) {
  Outcome outcome;
  int halvings = 0;
  Path path = Path::coarse;
  while (path == Path::coarse)
    path = follow(integrator, from, step, ++halvings, to, outcome.gradients);
  for (int fewer = 0; path == Path::accurate && fewer < halvings && outcome.is_reversible;
       ++fewer) {
    outcome.is_reversible =
        follow(integrator, to, -step, fewer, back_, outcome.gradients) == Path::coarse;
  }
  return outcome;
}

}  // namespace tracery::mcmc
