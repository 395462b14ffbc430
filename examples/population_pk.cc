// A drug that is taken by mouth again and again, and whose elimination saturates, in many subjects.
#include <tracery/tracery.h>

#include "simulate.h"
using namespace tracery;

void population_pk(const Data& data) {
  // Slow absorption with quick elimination would give much the same curves, and a second mode.
  Array absorption = sample(
      "absorption", RestrictedDistribution(LogNormal(0, 0.5), constraints::greater_than(0.5)));
  Array typical_rate =
      sample("typical_rate", LogNormal(2.5, 0.5));  // the most that is eliminated in an hour
  Array typical_volume = sample("typical_volume", LogNormal(3, 0.5));
  Array spread = sample("spread", HalfNormal(0.5).expand({2}));
  Array sigma = sample("sigma", HalfNormal(0.3));
  Plate subjects("subject", data["dose"].size());
  Array rate = sample("rate", LogNormal(log(typical_rate), spread[0]));
  Array volume = sample("volume", LogNormal(log(typical_volume), spread[1]));

  // The state is the amounts in the gut and in the blood.
  const auto concentrations = [&](Array most, Array litres, Array dose) {
    Array half_amount = data["half_saturation"] * litres;
    const auto flow = [&](Array y, Array) {
      return stack({-absorption * y[0], absorption * y[0] - most * y[1] / (half_amount + y[1])});
    };
    const Jumps doses{data["dose_times"], [&](Array y, Array) { return y.at(0).add(dose); }};
    Array amounts = odeint(flow, zeros({2}), concatenate({zeros({1}), data["times"]}), doses,
                           {.rtol = 1e-5, .atol = 1e-4});
    return transpose(amounts)[1].slice(1, amounts.shape()[0]) / litres;
  };
  Array predicted = transpose(vmap(concentrations)(rate, volume, data["dose"]));
  Plate samples("time", data["times"].size());
  sample("y", LogNormal(log(predicted), sigma), {.obs = data["y"]});
}

int main(int argc, char** argv) {
  const int subjects = 48;
  const Array times = array({0.5, 1.0, 2.0, 4.0, 8.0, 12.0, 24.0, 26.0, 30.0, 36.0});
  return run_cli(
      population_pk, argc, argv,
      simulating(
          population_pk,
          "Repeated doses. Data: dose[S], dose_times[D], times[T], half_saturation, y[T, S].",
          {{"dose", 100.0 + 50.0 * (arange(subjects) % 3)},
           {"dose_times", array({0.0, 12.0, 24.0})},
           {"times", times},
           {"half_saturation", 5.0},
           {"y", ones({times.size(), subjects})}},
          "y",
          {{"absorption", 0.9},
           {"typical_rate", 15.0},
           {"typical_volume", 25.0},
           {"spread", array({0.3, 0.2})},
           {"sigma", 0.12}}));
}
