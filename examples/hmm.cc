// A hidden Markov model with normal emissions. The forward algorithm sums out the states: each
// value is a mixture, weighted by the belief that the earlier ones leave.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void hmm(const Data& data) {
  const auto states = data.integer("K");
  Array theta = sample("theta", Dirichlet(ones({states, states})));  // row i: where state i goes
  Array mu = sample("mu", Flat(constraints::positive_ordered_vector, {states}));
  factor("mu_prior", sum(Normal(array({3, 10}), 1).log_prob(mu)));
  const Normal emission(mu, 1);
  scan(
      [&](Array belief, Array observed) {
        Array y = sample("y", MixtureSameFamily(Categorical(belief), emission), {.obs = observed});
        Array joint = belief * softmax(emission.log_prob(y));
        return std::pair{matmul(joint / sum(joint), theta), none};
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
