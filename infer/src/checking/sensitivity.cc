// Power scaling: the draws are reweighted to a posterior whose prior or likelihood has a power
// near 1.
#include <tracery/fit/psis.h>
#include <tracery/infer/checking.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <numbers>

#include "checking/worst_elements.h"
#include "core/staging.h"
#include "handlers/hints.h"
#include "model/predictions.h"
#include "support/text.h"

namespace tracery {
namespace {

using detail::text;

constexpr double tried_power = 1.01;

// The cumulative Jensen-Shannon distance between the draws of each row and the same with weights,
// from 0 to 1. The draws ascend, and the weights are in their order.
Array cumulative_distance(const Array& sorted, const Array& weights) {
  const std::int64_t draws = sorted.shape().back();
  const Array widths = diff(sorted);
  const Array p = arange(1, draws) / draws;
  const Array q = slice(cumsum(weights), {.stop = -1, .axis = -1});
  const Array middle = 0.5 * (p + q);
  const Array divergence =
      sum(widths * (xlogy(p, p / middle) + xlogy(q, q / middle)), -1) / std::numbers::ln2;
  return sqrt(maximum(divergence, 0.0) / sum(widths * (p + q), -1));
}

// `draws` is [element, draw], and `log_density` is that of the part which is scaled.
Array sensitivity_to(const Array& log_density, const Array& draws) {
  const Array order = argsort(draws);
  const Array sorted = take_along_axis(draws, order);
  Array total = 0.0;
  for (const double power : {1 / tried_power, tried_power}) {
    const Array weights = exp(psis((power - 1) * log_density).log_weights)[order];
    total += maximum(cumulative_distance(sorted, weights),
                     cumulative_distance(-flip(sorted, -1), flip(weights, -1)));
  }
  return total / (2 * std::log2(tried_power));
}

bool is_top_level(const Site& site) {
  // A latent that Reparam has standardised stands for one whose prior depends on others.
  return detail::all_concrete(site.distribution.parameters()) &&
         !site.name.ends_with("_decentered") && !site.infer.contains(detail::imputed_hint);
}

// The log prior and the log likelihood of each draw. Fills in the names of the priors.
std::pair<Array, Array> scaled_parts(const std::function<void()>& model, const Fit& fit,
                                     std::vector<std::string>& priors) {
  const auto is_latent = [](const Site& site) {
    return site.kind == SiteKind::sample && !site.observed;
  };
  const detail::Leaves found = detail::ScoredModel(model, fit, {}).compile([&](const Trace& sites) {
    const bool are_named = !priors.empty();
    Array likelihood = 0.0;
    for (const Site& site : sites) {
      if (site.observed) likelihood += sum(site.log_prob());
      if (!are_named && is_latent(site) && is_top_level(site)) priors.push_back(site.name);
    }
    Array prior = 0.0;
    for (const std::string& name : priors) {
      const Site* site = sites.find(name);
      if (site == nullptr || !(is_latent(*site) || detail::is_factor(*site)))
        throw Error(text("prior_sensitivity: `priors` names '", name,
                         "', which is no latent or factor of the model"));
      prior += sum(site->log_prob());
      if (site->observed) likelihood -= sum(site->log_prob());
    }
    return detail::Predictor::Results{{"prior", {{}, prior}}, {"likelihood", {{}, likelihood}}};
  })(fit, 0);
  return {reshape(found[0], {-1}), reshape(found[1], {-1})};
}

}  // namespace

Sensitivity prior_sensitivity(const std::function<void()>& model, const Fit& fit,
                              const SensitivityOptions& options) {
  constexpr std::int64_t elements_at_once = 256;
  Sensitivity result{.priors = options.priors};
  const auto [log_prior, log_likelihood] = scaled_parts(model, fit, result.priors);
  const Fit chosen = fit.select(options.sites);
  for (const Variable& variable : chosen.variables()) {
    const std::int64_t size = variable.shape.elements();
    if (size == 0) continue;
    const Array draws = transpose(reshape(astype(fit[variable.name], DType::f64), {-1, size}));
    const auto by_element = [&](const Array& log_density) {
      detail::Leaves parts;
      for (std::int64_t first = 0; first < size; first += elements_at_once)
        parts.push_back(sensitivity_to(
            log_density, draws.slice(first, std::min(size, first + elements_at_once))));
      return reshape(concatenate(parts), variable.shape);
    };
    const Array prior = by_element(log_prior);
    const Array likelihood = by_element(log_likelihood);
    result.prior.set(variable.name, prior);
    result.likelihood.set(variable.name, likelihood);
    const auto [position, name] = detail::worst_element(variable.name, prior);
    if (!(prior.reals()[position] > Sensitivity::threshold)) continue;
    result.warnings.push_back(
        likelihood.reals()[position] > Sensitivity::threshold
            ? text("Both the prior and the likelihood move ", name,
                   ", so they may be in conflict. Check that the prior is what you believe.")
            : text("The prior moves ", name,
                   " and the likelihood does not, so the data say little about it."));
  }
  return result;
}

std::ostream& operator<<(std::ostream& out, const Sensitivity& sensitivity) {
  out << "     prior likelihood  element\n";
  for (const auto& [site, prior] : sensitivity.prior) {
    const auto [position, name] = detail::worst_element(site, prior);
    out << text(std::setw(10), detail::fixed(prior.reals()[position], 3), std::setw(11),
                detail::fixed(sensitivity.likelihood[site].reals()[position], 3), "  ", name, '\n');
  }
  for (const std::string& warning : sensitivity.warnings) out << "Warning: " << warning << '\n';
  return out;
}

}  // namespace tracery
