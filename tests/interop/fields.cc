// interop_fields NAME FOLDER fits an example to its own data with the default settings, and writes
// the draws to the folder. It prints JSON: the data, the warnings, and the seconds of the fit and
// of one leapfrog step.
#include <tracery/tracery.h>

#include <chrono>
#include <cmath>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>

#include "simulate.h"

namespace measured {

using namespace tracery;

nlohmann::json nested_lists(const Array& x) {
  if (x.rank() == 0)
    return x.dtype() == DType::f64 ? nlohmann::json(x.item())
                                   : nlohmann::json(x.item<std::int64_t>());
  nlohmann::json rows = nlohmann::json::array();
  for (std::int64_t i = 0; i < x.shape()[0]; ++i) rows.push_back(nested_lists(x[i]));
  return rows;
}

// The least of three runs, each of which keeps one draw.
double seconds_a_step(const std::function<void()>& model, int draws) {
  double least = INFINITY;
  const Fit fit =
      nuts(model, {.chains = 3, .warmup = 100, .draws = draws, .thin = draws, .threads = 1});
  for (const ChainRecord& chain : fit.chains())
    least = std::min(least, chain.sampling_seconds / static_cast<double>(chain.leapfrog_steps));
  return least;
}

int measure(void (*model)(const Data&), const Data& data, const std::string& folder,
            const NutsOptions& sampler = {}) {
  const auto start = std::chrono::steady_clock::now();
  const Fit fit = nuts([&] { model(data); }, sampler);
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  write_netcdf(folder + "/fit.nc", fit);
  nlohmann::json figures{{"seconds", seconds},
                         {"warnings", warnings(fit, summarize(fit))},
                         {"step", seconds_a_step([&] { model(data); }, seconds < 1 ? 5000 : 30)}};
  for (const std::string& key : data.keys()) figures["data"][key] = nested_lists(data[key]);
  std::cout << figures;
  return 0;
}

// Takes the place of the library's in the examples below.
int run_cli(void (*model)(const Data&), int /*argc*/, char** argv, const CliOptions& options) {
  return measure(model, options.default_data(), argv[2]);
}

// NOLINTBEGIN(bugprone-suspicious-include)
namespace disease_map {
#include "disease_map.cc"
}
namespace exact_gp {
#include "exact_gp.cc"
}
namespace external_simulator {
#include "external_simulator.cc"
}
namespace hilbert_gp {
#include "hilbert_gp.cc"
}
namespace population_pk {
#include "population_pk.cc"
}
namespace robertson {
#include "robertson.cc"
}
namespace seasonal_trend {
#include "seasonal_trend.cc"
}
namespace survival {
#include "survival.cc"
}
namespace varying_slopes {
#include "varying_slopes.cc"
}
// NOLINTEND(bugprone-suspicious-include)

// With more points than the example has, and so with fewer draws.
int larger_gp(int /*argc*/, char** argv) {
  const Data design{{"x", linspace(0, 20, 500)}, {"y", zeros({500})}};
  const Data data = simulating(exact_gp::exact_gp, "", design, "y",
                               {{"amplitude", 1.5}, {"length", 1.2}, {"sigma", 0.3}})
                        .default_data();
  return measure(exact_gp::exact_gp, data, argv[2], {.chains = 2, .warmup = 200, .draws = 500});
}

}  // namespace measured

int main(int argc, char** argv) {
  using namespace measured;
  const std::map<std::string, int (*)(int, char**)> examples{
      {"disease_map", disease_map::main},
      {"exact_gp", larger_gp},
      {"external_simulator", external_simulator::main},
      {"hilbert_gp", hilbert_gp::main},
      {"population_pk", population_pk::main},
      {"robertson", robertson::main},
      {"seasonal_trend", seasonal_trend::main},
      {"survival", survival::main},
      {"varying_slopes", varying_slopes::main}};
  return argc == 3 ? examples.at(argv[1])(argc, argv) : 2;
}
