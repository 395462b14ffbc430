// Cross-validation that has the model, and so can move the draws or fit it again.
#include <tracery/core/ops.h>
#include <tracery/core/ravel.h>
#include <tracery/fit/warnings.h>
#include <tracery/infer/checking.h>
#include <tracery/model/predictive.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "checking/moment_matching.h"
#include "fit/elpd_totals.h"
#include "handlers/handling.h"
#include "handlers/hints.h"
#include "option_checks.h"

namespace tracery {
namespace {

using detail::text;

// Of one array for each site, as one vector.
Array all_terms(const Values& by_site) { return tree::ravel(by_site).flat; }
Values by_site(const Array& terms, const Values& like) { return tree::ravel(like).unravel(terms); }

Values log_means(const Values& log_likelihoods) {
  Values means;
  for (const auto& [site, draws] : log_likelihoods)
    means.set(site,
              where(any(draws != 0.0, {0, 1}),
                    logsumexp(draws, {0, 1}) - std::log(draws.shape().first(2).elements()), 0.0));
  return means;
}

std::vector<std::string> names_in(const Values& values) {
  std::vector<std::string> names;
  for (const auto& [name, value] : values) names.push_back(name);
  return names;
}

NutsOptions options_of(const Fit& fit) {
  NutsOptions options;
  if (fit.approximation()) return options;
  const RunSettings& settings = fit.settings();
  options.chains = static_cast<int>(fit.chains().size());
  options.warmup = settings.warmup.value_or(options.warmup);
  options.thin = settings.thin.value_or(1);
  options.draws = static_cast<int>(fit.draws_per_chain()) * options.thin;
  options.seed = settings.seed.value_or(0);
  options.target_accept = settings.target_accept.value_or(options.target_accept);
  options.max_tree_depth = settings.max_tree_depth.value_or(options.max_tree_depth);
  return options;
}

class Refitter {
 public:
  Refitter(const std::function<void()>& model, const Fit& fit,
           const std::optional<NutsOptions>& sampler, Values terms)
      : model_(model), options_(sampler.value_or(options_of(fit))), terms_(std::move(terms)) {
    options_.sites.clear();
  }

  // The log predictive density of every observation, from a fit without those that are flagged.
  Array without(const Array& left_out) {
    const Values masks = by_site(left_out, terms_);
    const auto masked_model = [&] {
      const detail::OnProcess leave_out([&](Site& site) {
        if (!site.observed) return;
        const Array* mask = masks.find(site.name);
        if (mask == nullptr && site.name.ends_with(detail::observed_suffix))
          mask = masks.find(site.name.substr(0, site.name.size() - detail::observed_suffix.size()));
        if (mask != nullptr) site.mask = site.mask && site.element(!*mask);
      });
      model_();
    };
    ++options_.seed;
    const Fit refit = nuts(masked_model, options_);
    ++count_;
    const std::vector<std::string> found = warnings(refit, summarize(refit));
    if (!found.empty() && found[0].starts_with("Warning: "))
      troubles_.push_back(found[0].substr(0, found[0].find('\n')));
    return all_terms(log_means(log_likelihood(model_, refit, {.sites = names_in(terms_)})));
  }

  void add_warning(Elpd& estimate) const {
    if (troubles_.empty()) return;
    estimate.warnings.push_back(
        text(troubles_.size(), " of ", detail::counted(count_, "refit"), " had warnings, such as: ",
             troubles_[0].substr(troubles_[0].find(' ') + 1), " Try other options in `sampler`."));
  }

 private:
  const std::function<void()>& model_;
  NutsOptions options_;
  Values terms_;  // for the names and shapes of the sites
  std::int64_t count_ = 0;
  std::vector<std::string> troubles_;
};

// The positions of the k that are too high, the worst first.
std::vector<std::int64_t> doubtful(const std::vector<double>& pareto_k, double good_k) {
  const Array k = array(pareto_k);
  const Array worst = argsort(-k).slice(0, sum(k > good_k).item<std::int64_t>());
  return {worst.integers().begin(), worst.integers().end()};
}

// For each observation its group, from 0, or -1 if it is masked. Without groups, each is its own.
Array groups_of_terms(const char* caller, const Values& terms, const Array& groups) {
  Array codes;
  if (groups.has_value()) {
    std::vector<double> distinct = groups.to_vector();
    std::erase_if(distinct, [](double group) { return std::isnan(group); });
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    codes = where(isnan(groups), -1, searchsorted(array(distinct), groups));
  }
  Values found;
  for (const auto& [site, own] : terms) {
    const Array counts = own != 0.0;
    if (!groups.has_value()) {
      found.set(
          site,
          where(counts,
                reshape(cumsum(astype(reshape(counts, {own.size()}), DType::i64)), own.shape()) - 1,
                -1));
      continue;
    }
    if (own.rank() < groups.rank() ||
        !broadcasts_to(groups.shape(), own.shape().first(groups.rank())))
      throw Error(text(caller, ": the groups have shape ", groups.shape(), ", but '", site,
                       "' has observations of shape ", own.shape()));
    const Array spread = reshape(codes, codes.shape() + Shape().padded(own.rank() - groups.rank()));
    if (any(counts && spread < 0).item<bool>())
      throw Error(text(caller, ": an observation of '", site, "' has no group"));
    found.set(site, where(counts, spread, -1));
  }
  return all_terms(found);
}

// With no number of folds, each group is one.
Elpd cross_validate(const char* caller, const std::function<void()>& model, const Fit& fit,
                    const KfoldOptions& options, std::optional<std::int64_t> folds) {
  const Values fitted = log_means(log_likelihood(model, fit, {.sites = options.sites}));
  const Array groups = groups_of_terms(caller, fitted, options.groups);
  const Array is_used =
      segment_sum(ones(groups.shape()), groups + 1, max(groups).item<std::int64_t>() + 2)
          .slice(1, max(groups).item<std::int64_t>() + 2) > 0.0;
  const std::int64_t count = sum(is_used).item<std::int64_t>();
  if (count < folds.value_or(2))
    throw Error(text(caller, ": ", folds.value_or(2), " folds need as many ",
                     options.groups.has_value() ? "groups" : "observations", ", but there are ",
                     count));
  const Array turns =
      argsort(argsort(where(is_used, rng::uniform(rng::key(options.seed), is_used.shape()), 2.0)));
  const Array fold_of = where(groups < 0, -1, turns[maximum(groups, 0)] % folds.value_or(count));

  Refitter refitter(model, fit, options.sampler, fitted);
  Array terms = zeros(groups.shape());
  for (std::int64_t fold = 0; fold < folds.value_or(count); ++fold)
    terms = where(fold_of == fold, refitter.without(fold_of == fold), terms);
  Elpd estimate{.kind = Elpd::Kind::kfold,
                .lppd = sum(all_terms(fitted)).item(),
                .elpd_i = by_site(terms, fitted)};
  detail::total_up(estimate);
  refitter.add_warning(estimate);
  return estimate;
}

}  // namespace

Elpd loo(const std::function<void()>& model, const Fit& fit, const LooRepairOptions& options) {
  detail::OptionCheck{"loo"}.at_least(0, "max_refits", options.max_refits);
  Elpd estimate = loo(log_likelihood(model, fit, {.sites = options.sites}));
  std::vector<double> terms = all_terms(estimate.elpd_i).to_vector();
  std::vector<double> pareto_k = all_terms(estimate.pareto_k).to_vector();
  // The weights of moved draws take those of the fit to be from the posterior itself.
  if (options.moment_match && !fit.approximation() &&
      !doubtful(pareto_k, estimate.good_k).empty()) {
    const detail::MomentMatcher match(model, fit, names_in(estimate.elpd_i));
    for (const std::int64_t i : doubtful(pareto_k, estimate.good_k)) {
      const auto [elpd, k] = match(i, estimate.good_k);
      if (!(k < pareto_k[i])) continue;
      terms[i] = elpd;
      pareto_k[i] = k;
    }
  }
  Refitter refitter(model, fit, options.sampler, estimate.elpd_i);
  std::vector<std::int64_t> left = doubtful(pareto_k, estimate.good_k);
  left.resize(std::min<std::size_t>(left.size(), options.max_refits));
  for (const std::int64_t i : left) {
    terms[i] = refitter.without(arange(terms.size()) == i)[i].item();
    pareto_k[i] = -std::numeric_limits<double>::infinity();
  }
  estimate.elpd_i = by_site(array(terms), estimate.elpd_i);
  estimate.pareto_k = by_site(array(pareto_k), estimate.pareto_k);
  detail::total_up(estimate);
  for (std::string& warning : estimate.warnings)
    warning = warning.substr(0, warning.find(". ") + 2) + "Try a higher max_refits, or kfold.";
  refitter.add_warning(estimate);
  return estimate;
}

Elpd kfold(const std::function<void()>& model, const Fit& fit, const KfoldOptions& options) {
  detail::OptionCheck{"kfold"}.at_least(2, "folds", options.folds);
  return cross_validate("kfold", model, fit, options, options.folds);
}

Elpd leave_one_group_out(const std::function<void()>& model, const Fit& fit, const Array& groups,
                         KfoldOptions options) {
  options.groups = groups;
  return cross_validate("leave_one_group_out", model, fit, options, std::nullopt);
}

}  // namespace tracery
