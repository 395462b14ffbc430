// Filters a local-level model at several noise levels, then fits the same model with NUTS.
#include <tracery/tracery.h>

#include <iomanip>
#include <iostream>
using namespace tracery;

void local_level(const Array& readings) {
  Array drift = sample("drift", HalfNormal(1));
  Array noise = sample("noise", HalfNormal(1));
  const auto step = [&](Array previous, Array reading) {
    Array level = sample("level", Normal(previous, drift));
    sample("y", Normal(level, noise), {.obs = reading});
    return std::pair{level, none};
  };
  scan(step, sample("start", Normal(0, 5)), readings);
}

int main() {
  std::cout << "Using data simulated from the model, with drift 0.5 and noise 1.\n\n";
  const Trace truth = trace([] {
    Seed seed(3);
    Substitute given({{"drift", 0.5}, {"noise", 1.0}});
    Uncondition forget_observations;
    local_level(zeros({200}));
  });
  const auto model = [&] { local_level(truth["y"].value); };

  std::cout << std::fixed << std::setprecision(2) << "noise  log likelihood  last level\n";
  for (const double noise : {0.6, 0.8, 1.0, 1.2, 1.5}) {
    const Fit paths =
        particle_filter(model, {.particles = 5000, .given = {{"drift", 0.5}, {"noise", noise}}});
    const Approximation filter = paths.approximation().value_or(Approximation());
    std::cout << std::setw(5) << noise << std::setw(16) << filter.log_evidence.value_or(0)
              << std::setw(12) << filter.estimates["filtered/level"][-1].item() << '\n';
  }

  const Fit fit = nuts(model);
  std::cout << "\nNUTS: noise " << mean(fit["noise"]) << ", last level "
            << mean(fit["level"], {0, 1})[-1] << ", which is truly " << truth["level"].value[-1]
            << '\n';
}
