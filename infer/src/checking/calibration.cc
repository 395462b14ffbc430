// Simulation-based calibration.
#include <tracery/handlers/handlers.h>
#include <tracery/infer/checking.h>
#include <tracery/model/predictive.h>

#include <algorithm>
#include <iomanip>
#include <set>

#include "checking/worst_elements.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "model/predictions.h"
#include "option_checks.h"

namespace tracery {
namespace {

constexpr const char* calibration_caller = "simulation_based_calibration";
constexpr const char* likelihood_name = "log_likelihood";
constexpr int fewest_simulations = 10;
constexpr double false_alarms = 0.01;  // for all elements together

Trace draw_everything(const std::function<void()>& simulator, const Array& key) {
  const detail::Barrier barrier;
  const Seed seed(key);
  const Uncondition forget;
  const detail::OnProcess check([](Site& site) {
    site.key = {};  // a Seed in the model would make all simulations the same
    if (site.kind != SiteKind::sample) return;
    if (detail::is_factor(site) || site.distribution.name().find("Censored") != std::string::npos)
      detail::fail(calibration_caller,
                   ": draws take no account of a factor or of censoring, so they would not be from "
                   "the model that is fitted");
  });
  return trace(simulator);
}

// Ties are broken at random.
Array rank_among(const Array& draws, const Array& truth, const Array& key) {
  return sum(draws < truth, {0, 1}) +
         rng::randint(key, truth.shape(), 0, sum(draws == truth, {0, 1}) + 1);
}

struct Ranked {
  Values ranks;
  std::int64_t draws;
  bool has_diverged;
};

Ranked simulate_and_rank(const std::function<void()>& model, const CalibrationOptions& options,
                         const Array& key) {
  const Trace truth =
      draw_everything(options.simulator ? options.simulator : model, rng::fold_in(key, 0));
  std::set<std::string> observed;
  const auto on_simulated_data = [&] {
    const detail::OnProcess replace([&](Site& site) {
      if (!site.observed || detail::is_factor(site)) return;
      if (!truth.contains(site.name)) detail::fail("the simulator has no such site");
      observed.insert(site.name);
      site.value = site.element(truth[site.name].value);
    });
    model();
  };
  NutsOptions sampler = options.sampler;
  sampler.seed = rng::bits(rng::fold_in(key, 1)).item<std::int64_t>();
  sampler.sites.clear();
  const Fit fit = nuts(on_simulated_data, sampler);

  Ranked found{{},
               std::ssize(fit.chains()) * fit.draws_per_chain(),
               std::ranges::any_of(fit.chains(), &ChainRecord::divergences)};
  const auto add = [&](const std::string& name, const Array& draws, const Array& value) {
    found.ranks.set(name, rank_among(draws, value, rng::fold_in(key, 2 + std::ssize(found.ranks))));
  };
  bool has_all_latents = true;
  Array true_likelihood = 0.0;
  for (const Site& site : truth) {
    if (site.kind != SiteKind::sample) continue;
    if (observed.contains(site.name)) {
      true_likelihood += sum(site.log_prob());
    } else if (!fit.contains(site.name)) {
      has_all_latents = false;
    } else if (!site.infer.contains(detail::imputed_hint) && site.value.size() > 0) {
      add(site.name, fit[site.name], site.value);
    }
  }
  // A posterior that ignores the data is calibrated in every latent, but not in this. Another
  // simulator has another.
  if (has_all_latents && !observed.empty() && !options.simulator) {
    Array total = 0.0;
    for (const auto& [name, terms] : log_likelihood(on_simulated_data, fit))
      total += sum(terms, Axes::last(terms.rank() - 2));
    add(likelihood_name, total, true_likelihood);
  }
  return found;
}

// Pearson's test, with bins of nearly equal numbers of ranks.
Array p_of_uniform(const Array& ranks, std::int64_t draws) {
  const std::int64_t simulations = ranks.shape()[0];
  const std::int64_t bins = std::min({simulations / 5, draws + 1, std::int64_t{10}});
  const auto bin_of = [&](const Array& rank) {
    return one_hot(floor_divide(rank * bins, draws + 1), bins);
  };
  const Array expected = simulations * mean(bin_of(arange(draws + 1)), 0);
  return gammaincc(0.5 * static_cast<double>(bins - 1),
                   0.5 * sum(square(sum(bin_of(ranks), 0) - expected) / expected, -1));
}

}  // namespace

CalibrationResult simulation_based_calibration(const std::function<void()>& model,
                                               const CalibrationOptions& options) {
  using detail::text;
  detail::OptionCheck{calibration_caller}.at_least(fewest_simulations, "simulations",
                                                   options.simulations);
  options.sampler.validate();
  std::vector<Ranked> runs;
  for (int i = 0; i < options.simulations; ++i) {
    try {
      runs.push_back(simulate_and_rank(model, options, rng::fold_in(rng::key(options.seed), i)));
    } catch (const Error& error) {
      throw Error(text("in simulation ", i, ", ", error.what()));
    }
    if (runs[i].draws != runs[0].draws || runs[i].draws == 0)
      throw Error(text(calibration_caller,
                       ": every fit must make all of its draws, without an early stop"));
  }

  CalibrationResult result{.draws = runs[0].draws};
  std::int64_t elements = 0;
  for (const auto& [name, first] : runs[0].ranks) {
    std::vector<Array> all;
    all.reserve(runs.size());
    for (const Ranked& run : runs) all.push_back(run.ranks[name]);
    result.ranks.set(name, stack(all));
    result.p_values.set(name, p_of_uniform(result.ranks[name], result.draws));
    elements += first.size();
  }
  for (const auto& [site, p] : result.p_values) {
    const auto [position, name] = detail::worst_element(site, -p);
    if (p.reals()[position] >= false_alarms / static_cast<double>(elements)) continue;
    result.warnings.push_back(text("The ranks of ", name,
                                   " are not uniform. The model is not the one that made the data, "
                                   "or the sampler is biased or needs more thinning."));
  }
  if (const auto diverged = std::ranges::count_if(runs, &Ranked::has_diverged); diverged > 0)
    result.warnings.push_back(
        text(diverged, " of ", options.simulations, " fits had divergences."));
  return result;
}

std::ostream& operator<<(std::ostream& out, const CalibrationResult& calibration) {
  out << "         p  element\n";
  for (const auto& [site, p] : calibration.p_values) {
    const auto [position, name] = detail::worst_element(site, -p);
    out << detail::text(std::setw(10), detail::fixed(p.reals()[position], 4), "  ", name, '\n');
  }
  for (const std::string& warning : calibration.warnings) out << "Warning: " << warning << '\n';
  return out;
}

}  // namespace tracery
