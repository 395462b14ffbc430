// Robertson's reactions, whose rates are nine orders apart. odeint notices that they are stiff.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void robertson(const Data& data) {
  Array k = sample("k", LogNormal(log(array({0.04, 3e7, 1e4})), 0.3));
  Array sigma = sample("sigma", HalfNormal(0.2));
  const auto reactions = [&](Array y, Array) {
    Array first = k[0] * y[0] - k[2] * y[1] * y[2];
    Array second = k[1] * square(y[1]);
    return stack({-first, first - second, second});
  };
  Array times = concatenate({zeros({1}), data["times"]});
  Array amounts = odeint(reactions, array({1.0, 0.0, 0.0}), times).slice(1, times.size());
  sample("y", LogNormal(log(amounts), sigma), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  return run_cli(robertson, argc, argv,
                 simulating(robertson, "Stiff chemical kinetics. Data: times[T], y[T, 3].",
                            {{"times", 0.4 * pow(10, arange(7))}, {"y", ones({7, 3})}}, "y",
                            {{"k", array({0.05, 2.5e7, 1.2e4})}, {"sigma", 0.1}}));
}
