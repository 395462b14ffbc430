#include "fit_report/predictive_check.h"

#include <tracery/core/ops.h>
#include <tracery/model/predictive.h>

#include <algorithm>
#include <cmath>

#include "fit_report/comparable_data.h"
#include "fit_report/plotted_draws.h"
#include "model/predictions.h"

namespace tracery::detail::inline report {
namespace {

constexpr std::int64_t most_replicates = 200;
constexpr std::int64_t least_replicates = 20;
constexpr std::int64_t most_replicated_values = 20'000'000;
constexpr std::int64_t draws_for_masks = 4;
constexpr std::int64_t most_predicted_values = 150;
constexpr std::int64_t most_groups = 10;
constexpr double continuous_bins = 200;
constexpr double most_discrete_bins = 40;
constexpr double outside_bins = 0.005;  // at each end

// The nearest of the finite values, so that a discrete site's quantile is a value it can take.
template <std::size_t N>
std::array<double, N> quantiles(std::vector<double> values,
                                const std::array<double, N>& probabilities) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  std::array<double, N> found{};
  found.fill(NAN);
  for (std::size_t i = 0; i < N && !values.empty(); ++i) {
    const auto at = values.begin() + std::lround(probabilities[i] * (values.size() - 1));
    std::ranges::nth_element(values, at);
    found[i] = *at;
  }
  return found;
}

// Sets the check's bins, and returns their number.
std::size_t choose_bins(SiteCheck& check, const Array& observed, const Array& replicated) {
  const std::array ends{outside_bins, 1 - outside_bins};
  const auto ours = quantiles(observed.to_vector(), ends);
  const auto theirs = quantiles(replicated.to_vector(), ends);
  const double low = std::fmin(ours[0], theirs[0]);
  const double range = std::fmax(ours[1], theirs[1]) - low;
  if (check.discrete || range == 0) {
    check.first_edge = low - 0.5;
    check.bin_width = std::ceil((range + 1) / most_discrete_bins);
    return static_cast<std::size_t>(std::ceil((range + 1) / check.bin_width));
  }
  check.bin_width = range / (continuous_bins - 1);
  check.first_edge = low - check.bin_width / 2;
  return static_cast<std::size_t>(continuous_bins);
}

DataSummary summarize_data(const Array& data, const SiteCheck& check, std::size_t bins) {
  DataSummary summary{
      .counts = std::vector<std::int64_t>(bins),
      .statistics = {mean(data).item(), stddev(data).item(), min(data).item(), max(data).item()}};
  for (const double value : data.reals()) {
    const double bin = (value - check.first_edge) / check.bin_width;
    if (bin >= 0 && bin < bins) ++summary.counts[static_cast<std::size_t>(bin)];
  }
  return summary;
}

// The values whose event has a log likelihood other than 0 in some draw, as `loo` counts them.
std::vector<std::int64_t> counted_values(const Array& observed, const Array& log_likelihoods) {
  const std::vector<double> values = observed.to_vector();
  const std::vector<double> counts = any(log_likelihoods != 0.0, {0, 1}).to_vector();
  std::vector<std::int64_t> counted;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (counts[i / (values.size() / counts.size())] != 0 && std::isfinite(values[i])) {
      counted.push_back(static_cast<std::int64_t>(i));
    }
  }
  return counted;
}

PredictedValue predicted_value(std::int64_t index, const Array& observed, const Array& replicated) {
  return {index, observed.item(),
          quantiles(replicated.to_vector(), std::array{0.05, 0.25, 0.5, 0.75, 0.95})};
}

// The replicates that form the groups are not those that are shown, or their luck would show too.
std::vector<PredictedValue> calibration(const Array& observed, const Array& replicated) {
  const Array order = argsort(sum(slice(replicated, {.start = 1, .step = 2}), {0}));
  const Array shown = slice(replicated, {.step = 2});
  const std::int64_t groups = std::min(most_groups, observed.size());
  std::vector<PredictedValue> shares;
  for (std::int64_t i = 0; i < groups; ++i) {
    const Array members = order.slice(i * order.size() / groups, (i + 1) * order.size() / groups);
    shares.push_back(
        predicted_value(i, mean(observed[members]), mean(take(shown, members, 1), {1})));
  }
  return shares;
}

SiteCheck check_site(const std::string& name, const Array& whole, const Array& replicates,
                     const Array& log_likelihoods) {
  const std::vector<std::int64_t> counted = counted_values(whole, log_likelihoods);
  SiteCheck check{.name = name,
                  .discrete = replicates.dtype() != DType::f64,
                  .size = std::ssize(counted),
                  .left_out = whole.size() - std::ssize(counted)};
  if (counted.empty()) return check;
  const auto rows_of = [&](const Array& data, std::int64_t rows) {
    return take(reshape(astype(data, DType::f64), {rows, whole.size()}), array(counted), 1);
  };
  const Array observed = rows_of(whole, 1)[0];
  const Array replicated = rows_of(replicates, replicates.shape()[0]);

  const std::size_t bins = choose_bins(check, observed, replicated);
  check.observed = summarize_data(observed, check, bins);
  for (std::int64_t i = 0; i < replicated.shape()[0]; ++i) {
    check.replicates.push_back(summarize_data(replicated[i], check, bins));
  }
  const auto are_flags = [](const Array& data) { return all(data * data == data).item<bool>(); };
  check.grouped = check.discrete && are_flags(observed) && are_flags(replicated);
  if (check.grouped) {
    check.values = calibration(observed, replicated);
    return check;
  }
  const Array by_value = transpose(replicated);
  for (const std::int64_t i : evenly_spaced(check.size, most_predicted_values)) {
    check.values.push_back(predicted_value(counted[i], observed[i], by_value[i]));
  }
  return check;
}

}  // namespace

PredictiveCheck predictive_check(const std::function<void()>& model, const Fit& fit,
                                 std::uint64_t seed) {
  const Fit few = thinned(fit, draws_for_masks);
  const ScoredModel scored(model, few, {.seed = seed});
  const Leaves log_likelihoods = scored.compile_log_likelihood()(few);
  const auto [variables, observed] = scored.observed_data(few);
  std::vector<std::string> names;
  std::int64_t size = 1;
  for (std::size_t i = 0; i < std::min(variables.size(), PredictiveCheck::max_sites); ++i) {
    names.push_back(variables[i].name);
    size += observed[i].size();
  }
  const std::map<std::string, CheckPlan> plans =
      plan_checks(scored, thinned(fit, least_replicates), names);
  const Values replicated = posterior_predictive(
      model,
      thinned(fit, std::clamp(most_replicated_values / size, least_replicates, most_replicates)),
      {.seed = seed, .sites = names});

  PredictiveCheck check{.observed_sites = log_likelihoods.size()};
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& [why_not, completed, censored] = plans.at(names[i]);
    if (!why_not.empty()) {
      check.omissions.push_back(text("'", names[i], "' is left out: ", why_not, "."));
      continue;
    }
    const Array data = completed.has_value() ? completed : observed[i];
    Array replicates = replicated[names[i]][0];
    // The draw of an interval is a pair of equal numbers.
    if (replicates.rank() > data.rank() + 1) replicates = moveaxis(replicates, -1, 0)[0];
    check.sites.push_back(check_site(names[i], data, replicates, log_likelihoods[i]));
    check.sites.back().censored = censored;
  }
  return check;
}

}  // namespace tracery::detail::inline report
