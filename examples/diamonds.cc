// The log price of diamonds: a linear regression on many correlated predictors.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void diamonds(const Data& data) {
  Array predictors = slice(data["X"], {.start = 1, .axis = 1});  // the first column is all ones
  Array centred = predictors - mean(predictors, 0);
  Array b = sample("b", Normal(0, 1).expand({data.integer("K") - 1}));
  Array intercept = sample("intercept", StudentT(3, 8, 10));
  Array sigma = sample("sigma", FoldedDistribution(StudentT(3, 0, 10)));
  Plate stones("diamond", data.integer("N"));
  sample("y", Normal(intercept + matmul(centred, b), sigma), {.obs = data["Y"]});
}

int main(int argc, char** argv) {
  const Array x = concatenate({ones({500, 1}), rng::normal(rng::key(0), {500, 4})}, 1);
  return run_cli(
      diamonds, argc, argv,
      simulating(diamonds, "Diamond prices. Data: N, K, X[N, K], Y[N].",
                 {{"N", 500}, {"K", 5}, {"X", x}, {"Y", zeros({500})}}, "Y",
                 {{"b", array({0.8, -0.3, 0.1, 0.0})}, {"intercept", 8.0}, {"sigma", 0.2}}));
}
