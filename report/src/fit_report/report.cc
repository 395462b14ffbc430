// Gathers the data of a report's sections, which the scripts of assets/ draw.
#include <tracery/core/ops.h>
#include <tracery/fit/warnings.h>
#include <tracery/report/report.h>

#include <nlohmann/json.hpp>

#include "fit/draws.h"
#include "fit_report/loo_check.h"
#include "fit_report/model_graph.h"
#include "fit_report/plotted_draws.h"
#include "fit_report/predictive_check.h"
#include "model/sites.h"
#include "page/page.h"
#include "support/files.h"

namespace tracery {
namespace detail::inline report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphPlate, name, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphNode, name, role, distribution, plates, parents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelGraph, nodes, plates)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DataSummary, counts, statistics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PredictedValue, index, observed, quantiles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteCheck, name, discrete, size, left_out, first_edge, bin_width,
                                   observed, replicates, values, grouped, censored)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PredictiveCheck, sites, observed_sites, omissions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SiteLoo, name, size, positions, pareto_k, doubtful, calibration)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlotPlan, stride, per_chain, divergent, draws, elements)

}  // namespace detail::inline report

namespace {

using Json = nlohmann::json;

Json chain_records(const Fit& fit) {
  const std::vector<double> energy_figures = bfmi(fit).to_vector();
  const Values statistics = fit.statistics();
  Json chains = Json::array();
  for (const ChainRecord& chain : fit.chains()) {
    Json means = Json::array();
    for (const auto& [name, values] : statistics)
      means.push_back({name, mean(astype(values[chains.size()], DType::f64)).item()});
    Json record{{"id", chain.id},
                {"means", means},
                {"divergences", chain.divergences},
                {"depth_limited", chain.depth_limited},
                {"bfmi", energy_figures[chains.size()]},
                {"warmup_seconds", chain.warmup_seconds},
                {"sampling_seconds", chain.sampling_seconds}};
    chains.push_back(std::move(record));
  }
  return chains;
}

Json variables_of(const Summary& summary) {
  Json variables = Json::array();
  for (const VariableSummary& variable : summary.variables) {
    std::vector<std::string> names(variable.elements.size());
    for (std::int64_t i = 0; i < std::ssize(names); ++i) names[i] = variable.element_name(i);
    variables.push_back({{"name", variable.variable.name},
                         {"discrete", variable.variable.dtype != DType::f64},
                         {"names", names}});
  }
  return variables;
}

// As doubles, since JSON has no infinity. The columns are those of assets/summary.js.
std::vector<double> summary_figures(const Summary& summary) {
  std::vector<double> figures;
  for (const VariableSummary& variable : summary.variables) {
    for (const ElementSummary& row : variable.elements) {
      figures.insert(figures.end(),
                     {row.mean, row.sd, row.quantiles[0], row.quantiles[1], row.quantiles[2],
                      row.mcse_mean, row.ess_bulk, row.ess_tail, row.rhat});
    }
  }
  return figures;
}

// The losses are means over runs of steps, so that the curve shows through their noise.
Json approximation_of(const Fit& fit) {
  constexpr std::size_t most_points = 400;
  const std::optional<Approximation>& approximation = fit.approximation();
  if (!approximation) return nullptr;
  const std::vector<double>& all = approximation->losses;
  const std::size_t run = (all.size() + most_points - 1) / most_points;
  std::vector<std::size_t> steps;
  std::vector<double> losses;
  for (std::size_t begin = 0; begin < all.size(); begin += run) {
    steps.push_back(std::min(all.size(), begin + run));
    losses.push_back(detail::finite_mean(std::span(all).subspan(begin, steps.back() - begin)));
  }
  return {{"description", describe(*approximation)},
          {"steps", steps},
          {"losses", losses},
          {"has_pareto_k", approximation->pareto_k.has_value()}};
}

// What `make` gives, or why it could not.
Json from_model(const ReportOptions& options, const std::function<Json()>& make) {
  if (!options.model) return {{"failure", "the report was made without the model"}};
  try {
    return make();
  } catch (const std::exception& error) {
    return {{"failure", error.what()}};
  }
}

Json figures_of(const Elpd& estimate) {
  return {{"elpd", estimate.elpd},
          {"se", estimate.se},
          {"p", estimate.p},
          {"observations", estimate.observations},
          {"good_k", estimate.good_k},
          {"warnings", estimate.warnings},
          {"kind", static_cast<int>(estimate.kind)}};
}

// The draws of an approximation would give another model's figures.
Json cross_validation_of(const Fit& fit, const ReportOptions& options) {
  if (!options.elpd && (fit.approximation() || !options.model)) return nullptr;
  try {
    const detail::LooCheck check = detail::loo_check(fit, options);
    return {{"estimate", figures_of(check.estimate)},
            {"thinned_to", check.thinned_to},
            {"sites", check.sites}};
  } catch (const std::exception& error) {
    return {{"failure", error.what()}};
  }
}

Json comparison_of(const ReportOptions& options) {
  Json models = Json::array();
  if (!options.comparison) return models;
  for (const auto& [name, estimate, elpd_diff, dse, weight] : options.comparison->models)
    models.push_back({{"name", name},
                      {"estimate", figures_of(estimate)},
                      {"elpd_diff", elpd_diff},
                      {"dse", dse},
                      {"weight", weight}});
  return models;
}

// A check shows the observations, so a site that is left out has none.
detail::PredictiveCheck check_of_kept_sites(const Fit& fit, const ReportOptions& options) {
  const std::vector<std::string>& shown = options.sites;
  detail::PredictiveCheck check = detail::predictive_check(options.model, fit, options.seed);
  if (shown.empty()) return check;
  std::erase_if(check.sites, [&](const auto& site) { return !detail::is_kept(site.name, shown); });
  if (check.sites.empty()) throw Error("no observed site is among those kept");
  check.observed_sites = check.sites.size();
  return check;
}

}  // namespace

void write_report(const std::string& path, const Fit& fit, const ReportOptions& options) {
  if (fit.draws_per_chain() == 0) throw Error("write_report: the fit has no draws");
  detail::PendingFile file(path);
  const Fit shown =
      fit.select(detail::kept_variables(options.sites, fit.variables(), options.model))
          .with_coords(options.coords);
  const Summary summary = summarize(shown, {.probabilities = {0.05, 0.5, 0.95}});
  const detail::PlotPlan plan = detail::plan_plots(shown, summary);

  const Json contents{
      {"version", TRACERY_VERSION},
      {"draws_per_chain", fit.draws_per_chain()},
      {"settings", describe(fit.settings())},
      {"stop_reason", name_of(fit.stop_reason())},
      {"warnings", options.warnings ? *options.warnings : warnings(shown, summary)},
      {"worst", fit.approximation() ? "" : worst_diagnostics(summary)},
      {"approximation", approximation_of(fit)},
      {"chains", chain_records(fit)},
      {"variables", variables_of(summary)},
      {"plan", plan},
      {"series_per_block", detail::series_per_block},
      {"check", from_model(options, [&] { return check_of_kept_sites(fit, options); })},
      {"notes", options.notes},
      {"loo", cross_validation_of(fit, options)},
      {"comparison", comparison_of(options)},
      {"graph", from_model(options, [&] { return detail::model_graph(options.model); })}};
  const std::string json = contents.dump(-1, ' ', false, Json::error_handler_t::replace);
  const std::vector<double> figures = summary_figures(summary);

  detail::Page page("fit_report", options.title.empty() ? "Tracery report" : options.title);
  page.add_data("contents", std::as_bytes(std::span(json)));
  page.add_data("summary", std::as_bytes(std::span(figures)));
  page.add_data("energy", detail::energy_block(fit, plan));
  int index = 0;
  for (const std::vector<std::byte>& block : detail::draw_blocks(shown, plan)) {
    page.add_data("draws-" + std::to_string(index++), block);
  }
  file.write(page.html());
  file.commit();
}

}  // namespace tracery
