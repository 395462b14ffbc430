// Tracery's side of the Python tests. Both commands print figures as JSON, with all their digits.
//   interop_fits write FOLDER   fits some models, and writes each as NAME.nc and NAME/chain-N.csv
//   interop_fits read PATH      reads a stored fit
#include <tracery/tracery.h>

#include <iostream>
#include <nlohmann/json.hpp>

namespace {

using namespace tracery;
using Json = nlohmann::json;

void schools() {
  const Array mu = sample("mu", Normal(0, 5));
  const Array tau = sample("tau", HalfCauchy(5));
  sample("m", Normal(array({{1, 2, 3}, {4, 5, 6}}), 0.1));
  const Plate plate("school", 4);
  const Array theta = deterministic("theta", mu + tau * sample("z", Normal(0, 1)));
  sample("y", Normal(theta, array({15, 10, 16, 11})), {.obs = array({28, 8, -3, 7})});
}

void awkward() {
  const Array rate = sample("north/rate \"θ\"", Exponential(1));
  deterministic("chain", rate > 1);
  deterministic("nothing", rate * zeros({0}));
  plate("draw", 2, [] { sample("north.rate \"θ\"", Normal(0, 1)); });
  const Plate rows("row", 3);
  const Array counts = array({1, -1, 3});
  sample("whole", Poisson(rate), {.obs = array({1, 0, 3})});
  sample("gappy", Normal(rate, 1), {.obs = counts, .obs_mask = counts >= 0});
}

void masked() {
  const Array slope = sample("beta.age", Normal(0, 1));
  const Array y = array({0.5, NAN, -1.0, 2.0, NAN});
  const Plate rows("row", 5);
  const Mask known(!isnan(y));
  sample("y", Normal(slope, 1), {.obs = y});
}

Json describe(const Fit& fit) {
  Json found{{"chains", fit.chains().size()}, {"draws", fit.draws_per_chain()}};
  std::int64_t divergences = 0;
  for (const ChainRecord& chain : fit.chains()) divergences += chain.divergences;
  found["divergences"] = divergences;
  for (const auto& [variable, elements] : summarize(fit).variables) {
    Json& site = found["sites"][variable.name];
    site["values"] = fit[variable.name].to_vector();
    site["dtype"] = to_string(variable.dtype);
    site["dims"] = Json::array();
    for (const Dim& dim : variable.dims)
      site["dims"].push_back(Json::array({dim.name, dim.labels}));
    for (const ElementSummary& element : elements) {
      site["mean"].push_back(element.mean);
      site["sd"].push_back(element.sd);
      site["ess_bulk"].push_back(element.ess_bulk);
      site["r_hat"].push_back(element.rhat);
      site["mcse_mean"].push_back(element.mcse_mean);
    }
  }
  return found;
}

// Stops a run in its last chain, so that there is a surplus.
class Stopper final : public Sink {
 public:
  void draw(int chain, const DrawStats& /*stats*/, std::span<const double> /*values*/) override {
    if (chain == 3 && ++draws_ == 70) source.request_stop();
  }
  std::stop_source source;

 private:
  int draws_ = 0;
};

Json write_fit(const std::string& stem, void (*model)(), NutsOptions options) {
  NetcdfSink netcdf(stem + ".nc", {.model = model});
  StanCsvSink csv(stem);
  options.sinks.insert(options.sinks.end(), {&netcdf, &csv});
  options.coords = {{"school", {"Choate", "St. Paul's", "Köln", "007"}},
                    {"soil", {"clay", "sand"}}};
  const Fit fit = nuts(model, options);
  Json found = describe(fit);
  const Elpd estimate = loo(log_likelihood(model, fit), {.r_eff = 1});
  found["loo"] = {{"elpd", estimate.elpd}, {"p", estimate.p}};
  return found;
}

Json write_fits(const std::string& folder) {
  Stopper stopper;
  return {{"whole", write_fit(folder + "/whole", schools, {})},
          {"thinned", write_fit(folder + "/thinned", schools, {.draws = 1000, .thin = 7})},
          {"stopped", write_fit(folder + "/stopped", schools,
                                {.draws = 200,
                                 .thin = 2,
                                 .threads = 1,
                                 .sinks = {&stopper},
                                 .stop_token = stopper.source.get_token()})},
          {"enough", write_fit(folder + "/enough", schools, {.draws = 100000, .target_ess = 400})},
          {"masked", write_fit(folder + "/masked", masked, {})},
          {"awkward", write_fit(folder + "/awkward", awkward, {.draws = 100})}};
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  std::cout << (words.at(0) == "write" ? write_fits(words.at(1)) : describe(read_fit(words.at(1))));
}
