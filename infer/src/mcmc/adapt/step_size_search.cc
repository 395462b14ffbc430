#include "mcmc/adapt/step_size_search.h"

#include <tracery/support/error.h>

#include <algorithm>
#include <cmath>

#include "mcmc/trajectory/integrator.h"

namespace tracery::mcmc {
namespace {

constexpr double enough_acceptance = 0.8;
constexpr int momenta_per_size = 4;  // one alone can be lucky at a size that is unstable
constexpr double smallest_step = 1e-200;
constexpr double largest_step = 1e100;

}  // namespace

void search_step_size(Evaluator& evaluator, Chain& chain) {
  PhasePoint from(chain.point.position.size());
  PhasePoint to(chain.point.position.size());
  static_cast<Point&>(from) = chain.point;

  const auto is_accepted = [&](double size) {
    double acceptance = 0;
    for (int i = 0; i < momenta_per_size; ++i) {
      chain.metric.draw_momentum(from, chain.random);
      Integrator{chain.metric, chain.two_stage}.step(evaluator, from, size, to);
      if (std::isfinite(to.energy)) acceptance += std::min(1.0, std::exp(from.energy - to.energy));
    }
    return acceptance > enough_acceptance * momenta_per_size;
  };

  double& step = chain.step_size;
  if (!is_accepted(step)) {
    do {
      step /= 2;
    } while (step > smallest_step && !is_accepted(step));
    return;
  }
  while (is_accepted(2 * step)) {
    step *= 2;
    if (step > largest_step) {
      throw Error(
          "nuts: the posterior is improper: the log density does not fall, however far the "
          "sampler moves. Give each latent site a proper prior, or data that constrain it");
    }
  }
}

}  // namespace tracery::mcmc
