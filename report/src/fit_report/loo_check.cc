#include "fit_report/loo_check.h"

#include <tracery/core/ops.h>
#include <tracery/fit/psis.h>
#include <tracery/model/predictive.h>

#include <algorithm>
#include <cmath>

#include "fit_report/comparable_data.h"
#include "fit_report/plotted_draws.h"
#include "fit_report/predictive_check.h"
#include "model/sites.h"

namespace tracery::detail::inline report {
namespace {

constexpr std::int64_t most_likelihoods = 10'000'000;
constexpr std::int64_t fewest_loo_draws = 400;
constexpr std::int64_t most_plotted_k = 500;  // of the worst, and as many others
constexpr std::int64_t calibration_points = 50;

SiteLoo site_figures(const std::string& name, const Elpd& estimate) {
  const Array terms = reshape(estimate.elpd_i[name], {estimate.elpd_i[name].size()});
  const Array counted = argsort(terms == 0.0).slice(0, sum(terms != 0.0).item<std::int64_t>());
  SiteLoo site{.name = name, .size = counted.size()};
  if (!estimate.pareto_k.contains(name) || site.size == 0) return site;
  const Array k = reshape(estimate.pareto_k[name], terms.shape());
  site.doubtful = sum(k > estimate.good_k).item<std::int64_t>();
  const Array worst = argsort(-k[counted]).slice(0, std::min(site.doubtful, most_plotted_k));
  const Array plotted =
      counted[concatenate({worst, array(evenly_spaced(site.size, most_plotted_k))})];
  site.positions.assign(plotted.integers().begin(), plotted.integers().end());
  site.pareto_k = clip(k[plotted], -0.5, 2.0).to_vector();
  return site;
}

// A count that ties with its draws takes a place among them at random.
std::vector<double> loo_calibration(const Array& observed, const Array& replicated,
                                    const Array& likelihoods, const Array& terms) {
  const auto by_element = [&](const Array& draws) {
    return transpose(reshape(draws, {-1, observed.size()}));
  };
  const Array draws = by_element(replicated);
  const Array log_weights = by_element(-likelihoods);
  const std::vector<double> values = observed.to_vector();
  const Array luck = rng::uniform(rng::key(0), {observed.size()});
  std::vector<double> levels;
  for (std::int64_t i = 0; i < observed.size(); ++i) {
    if (terms.reals()[i] == 0) continue;
    const Array shares = (draws[i] < values[i]) + luck[i] * (draws[i] == values[i]);
    levels.push_back(sum(exp(psis(log_weights[i]).log_weights) * shares).item());
  }
  const Array quantiles = arange(1, calibration_points) / calibration_points;
  return (searchsorted(sort(array(levels)), quantiles) / std::ssize(levels)).to_vector();
}

}  // namespace

LooCheck loo_check(const Fit& fit, const ReportOptions& options) {
  LooCheck check;
  const auto add_sites = [&] {
    for (const auto& [name, terms] : check.estimate.elpd_i) {
      if (check.sites.size() < PredictiveCheck::max_sites && is_kept(name, options.sites))
        check.sites.push_back(site_figures(name, check.estimate));
    }
  };
  if (options.elpd) {
    check.estimate = *options.elpd;
    add_sites();
    return check;
  }
  const Fit one = thinned(fit, 1);
  const ScoredModel scored(options.model, one, {.seed = options.seed});
  const auto [variables, observed] = scored.observed_data(one);
  std::vector<std::string> names;
  std::int64_t size = 1;
  for (const Variable& variable : variables) {
    if (!is_kept(variable.name, options.sites)) continue;
    names.push_back(variable.name);
    size += variable.shape.elements();
  }
  if (names.empty())
    throw Error(variables.empty() ? "the model has no observed site"
                                  : "no observed site is among those kept");
  const std::int64_t most_draws = most_likelihoods / size;
  if (most_draws < fewest_loo_draws)
    throw Error(text("with over ", most_likelihoods / fewest_loo_draws,
                     " observations, it is computed only by `loo` or `tracery compare`"));
  if (std::ssize(fit.chains()) * fit.draws_per_chain() > most_draws) check.thinned_to = most_draws;
  const Fit used = check.thinned_to > 0 ? thinned(fit, most_draws) : fit;
  const Values likelihoods =
      log_likelihood(options.model, used, {.seed = options.seed, .sites = names});
  check.estimate = loo(likelihoods);
  add_sites();

  const std::map<std::string, CheckPlan> plans = plan_checks(scored, one, names);
  for (SiteLoo& site : check.sites) {
    const Array& data =
        observed[std::ranges::find(variables, site.name, &Variable::name) - variables.begin()];
    const Array& terms = check.estimate.elpd_i[site.name];
    const CheckPlan& plan = plans.at(site.name);
    if (site.size < 2 || data.shape() != terms.shape() || !plan.why_not.empty() ||
        plan.completed.has_value())
      continue;
    const Array replicated = posterior_predictive(
        options.model, used, {.seed = options.seed, .sites = {site.name}})[site.name];
    site.calibration = loo_calibration(data, replicated, likelihoods[site.name], terms);
  }
  return check;
}

}  // namespace tracery::detail::inline report
