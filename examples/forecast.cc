// Fits a local-level model, then runs the same model past the end of the data.
#include <tracery/tracery.h>

#include <iomanip>
#include <iostream>
using namespace tracery;

Array local_level(std::int64_t length) {
  Array drift = sample("drift", HalfNormal(1));
  Array noise = sample("noise", HalfNormal(1));
  const auto step = [&](Array previous, None) {
    Array level = sample("level", Normal(previous, drift));
    return std::pair{level, sample("y", Normal(level, noise))};
  };
  return scan(step, sample("start", Normal(0, 5)), none, {.length = length}).second;
}

int main() {
  const int observed = 150;
  const int horizon = 8;
  std::cout << "Using data simulated from the model, with drift 0.5 and noise 1.\n";
  const Array truth = [] {
    Seed seed(3);
    Substitute given({{"drift", 0.5}, {"noise", 1.0}});
    return local_level(observed + horizon);
  }();
  const Values past{{"y", truth.slice(0, observed)}};

  const Fit fit = nuts([&] {
    Condition data(past);
    local_level(observed);
  });
  std::cout << std::fixed << std::setprecision(2) << "Posterior means: drift " << mean(fit["drift"])
            << ", noise " << mean(fit["noise"]) << "\n\n";

  // The fitted levels and the data are shorter than the scan, so its last steps are drawn.
  const auto longer = [&] {
    Condition data(past);
    local_level(observed + horizon);
  };
  const Array paths = posterior_predictive(longer, fit, {.keep_observed = true})["y"];
  const Array futures = slice(paths, {.start = observed, .axis = 2});

  const Array centre = mean(futures, {0, 1});
  const Array spread = stddev(futures, {0, 1});
  std::cout << "ahead  forecast      sd  held out\n";
  for (int step = 0; step < horizon; ++step) {
    std::cout << std::setw(5) << step + 1 << std::setw(10) << centre[step].item() << std::setw(8)
              << spread[step].item() << std::setw(10) << truth[observed + step].item() << '\n';
  }
}
