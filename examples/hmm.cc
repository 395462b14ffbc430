// A hidden Markov model with normal emissions, whose states are summed out.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void hmm(const Data& data) {
  const auto states = data.integer("K");
  Array theta = sample("theta", Dirichlet(ones({states, states})));  // row i: where state i goes
  Array mu = sample("mu", Flat(constraints::positive_ordered_vector, {states}));
  factor("mu_prior", sum(Normal(array({3, 10}), 1).log_prob(mu)));
  scan(
      [&](Array chances, Array y) {
        Array state = sample("state", Categorical(chances), {.enumerate = true});
        sample("y", Normal(mu[state], 1), {.obs = y});
        return std::pair{theta[state], none};
      },
      ones({states}) / states, data["y"], {.length = data.integer("N")});
}

int main(int argc, char** argv) {
  return run_cli(
      hmm, argc, argv,
      simulating(hmm, "A hidden Markov model. Data: N, K = 2, y[N].",
                 {{"N", 200}, {"K", 2}, {"y", zeros({200})}}, "y",
                 {{"theta", array({{0.7, 0.3}, {0.1, 0.9}})}, {"mu", array({3.0, 9.0})}}));
}
