// Which sites each kind of prediction reports, and under what names.
#include <tracery/core/ops.h>
#include <tracery/distributions/improper.h>
#include <tracery/model/predictive.h>

#include <limits>

#include "core/interpreter.h"
#include "handlers/hints.h"
#include "model/predictions.h"
#include "model/sites.h"
#include "predict/forward_model.h"

namespace tracery {
namespace {

using detail::ForwardModel;
using detail::ForwardPlan;
using detail::is_factor;
using detail::Predictor;
using detail::text;

struct Offer {
  const Site* site = nullptr;
  bool by_default = true;
};
using Offers = FrozenDict<Offer>;

// NAME for the observed half of a site with obs_mask, NAME_observed.
std::optional<std::string> partly_observed_site(const Trace& sites, const Site& site) {
  if (!site.name.ends_with(detail::observed_suffix)) return {};
  const std::string whole = site.name.substr(0, site.name.size() - detail::observed_suffix.size());
  const Site* other_half = sites.find(text(whole, detail::unobserved_suffix));
  return other_half != nullptr ? detail::imputed_site(*other_half) : std::nullopt;
}

std::string listed(const Offers& offers) {
  constexpr std::size_t most_listed = 12;
  std::string names;
  std::size_t count = 0;
  for (const auto& [name, offer] : offers) {
    if (count++ == most_listed) return names + " and more";
    names += text(count > 1 ? ", '" : "'", name, "'");
  }
  return offers.empty() ? "none" : names;
}

// `kinds` says in words what is on offer.
Predictor::Results choose(const char* caller, const Offers& offers, const char* kinds,
                          const std::vector<std::string>& wanted,
                          const std::function<Predictor::Result(const Site&)>& result_of) {
  Predictor::Results chosen;
  for (const auto& [name, offer] : offers) {
    if (wanted.empty() && offer.by_default) chosen.set(name, result_of(*offer.site));
  }
  for (const std::string& name : wanted) {
    if (!offers.contains(name)) {
      throw Error(text(caller, ": the model has no ", kinds, " named '", name, "'; it has ",
                       listed(offers)));
    }
    chosen.set(name, result_of(*offers[name].site));
  }
  return chosen;
}

Offers observed_sites(const Trace& sites) {
  Offers offers;
  for (const Site& site : sites) {
    if (!site.observed) continue;
    offers.set(partly_observed_site(sites, site).value_or(site.name), {&site, !is_factor(site)});
  }
  return offers;
}

// By default it leaves out the deterministic sites that `stored` has.
detail::Prediction stage_sites(const std::function<void()>& model, const ForwardPlan& plan,
                               const std::vector<std::string>& wanted,
                               const Fit* stored = nullptr) {
  const auto forward = std::make_shared<const ForwardModel>(model, plan);
  const auto report = [&](const Trace& sites) {
    const auto is_stored = [&](const Site& site) {
      return stored != nullptr && site.kind == SiteKind::deterministic &&
             !sites.contains(text(site.name, detail::unobserved_suffix)) &&
             stored->contains(site.name) &&
             (*stored)[site.name].shape().drop_first(2) == site.value.shape();
    };
    Offers offers;
    for (const Site& site : sites) {
      if (site.kind != SiteKind::sample && site.kind != SiteKind::deterministic) continue;
      if (is_factor(site) || detail::imputed_site(site) || partly_observed_site(sites, site)) {
        continue;
      }
      offers.set(site.name, {&site, !forward->is_fitted(site.name) && !is_stored(site) &&
                                        !site.infer.contains(detail::remembered_hint)});
    }
    return choose(plan.caller, offers, "sample or deterministic site", wanted,
                  [&](const Site& site) {
                    auto [variable, value] = forward->result_of(site);
                    // A fit's file has only the labels of the variables that it keeps.
                    if (stored != nullptr) variable.dims = detail::variable_of(site).dims;
                    return Predictor::Result{std::move(variable), std::move(value)};
                  });
  };
  return {forward, report};
}

Values by_name(const Predictor& predictor, const detail::DrawBlock& block, int threads) {
  if (threads < 0) throw Error(text("prediction: threads must be at least 0, but is ", threads));
  const std::vector<Array> arrays = predictor(block, threads);
  Values values;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    values.set(predictor.variables()[i].name, arrays[i]);
  }
  return values;
}

}  // namespace

namespace detail::inline model {

bool is_factor(const Site& site) {
  return site.kind == SiteKind::sample && site.distribution.family() == Unit(0.0).family();
}

std::vector<std::pair<std::string, const Site*>> observations_in(const Trace& sites) {
  std::vector<std::pair<std::string, const Site*>> found;
  for (const auto& [name, offer] : observed_sites(sites)) found.emplace_back(name, offer.site);
  return found;
}

Prediction stage_posterior_predictive(const std::function<void()>& model, const Fit& fit,
                                      const PosteriorPredictiveOptions& options, StoredSites stored,
                                      FittedLabels fitted_labels) {
  return stage_sites(
      model,
      {.caller = "posterior_predictive",
       .seed = options.seed,
       .observations = options.keep_observed ? Observations::kept : Observations::redrawn,
       .fit = &fit,
       .redraw = options.redraw,
       .fitted_labels = std::move(fitted_labels)},
      options.sites, stored == StoredSites::left_out ? &fit : nullptr);
}

Predictor compile_posterior_predictive(const std::function<void()>& model, const Fit& fit,
                                       const PosteriorPredictiveOptions& options,
                                       StoredSites stored, FittedLabels fitted_labels) {
  return {stage_posterior_predictive(model, fit, options, stored, std::move(fitted_labels)),
          DrawBlock(fit).layout};
}

Predictor compile_prior_predictive(const std::function<void()>& model,
                                   const PriorPredictiveOptions& options) {
  if (options.chains < 1 || options.draws < 1) {
    throw Error(text("prior_predictive: chains and draws must be at least 1, not ", options.chains,
                     " and ", options.draws));
  }
  return {stage_sites(model, {.caller = "prior_predictive", .seed = options.seed}, options.sites),
          {options.chains, options.draws}};
}

bool has_unequal_weights(const Site& site) {
  if (!site.scale.is_concrete()) return site.scale.size() > 1;
  if (site.scale.size() == 0) return false;
  const Array weights = where(site.scale > 0, site.scale, 0);
  return any(weights != 0 && weights != max(weights)).item<bool>();
}

Array mask_of_values(const Site& site) {
  return reshape(site.mask,
                 site.mask.shape() + Shape().padded(site.distribution.event_shape().rank()));
}

Array observed_value(const Array& value, const Array& mask) {
  const bool is_whole =
      (mask.is_concrete() && all(mask).item<bool>()) || !broadcasts_to(mask.shape(), value.shape());
  return is_whole ? value : where(mask, value, std::numeric_limits<double>::quiet_NaN());
}

ScoredModel::ScoredModel(const std::function<void()>& model, const Fit& fit,
                         const LogLikelihoodOptions& options)
    : forward_(std::make_shared<const ForwardModel>(
          model, ForwardPlan{.caller = "log_likelihood",
                             .seed = options.seed,
                             .observations = Observations::scored,
                             .fit = &fit,
                             .redraw = options.redraw})),
      wanted_(options.sites),
      layout_(DrawBlock(fit).layout) {}

Closure ScoredModel::stage(const std::function<Leaves(const Trace&)>& report) const {
  return forward_->stage(
      [&](const Trace& sites, const Array& /*is_valid*/) { return report(sites); });
}

Predictor ScoredModel::compile_log_likelihood() const {
  const auto report = [&](const Trace& sites) {
    for (const Site& site : sites) {
      const auto hint = site.infer.find(recorded_hint);
      if (!site.observed && hint != site.infer.end() && !hint->second.empty())
        throw Error(hint->second);
      if (!wanted_.empty() || !site.infer.contains(log_likelihood_hint)) continue;
      return Predictor::Results{{site.name, {{site.name, site.value.shape()}, site.value}}};
    }
    const Offers offers = observed_sites(sites);
    Predictor::Results chosen = choose(
        forward_->caller(), offers, "observed site or factor", wanted_, [](const Site& site) {
          return Predictor::Result{pointwise_variable_of(site), site.log_prob()};
        });
    if (!chosen.empty()) return chosen;
    throw Error(text(
        "log_likelihood: the model observes nothing",
        offers.empty()
            ? ""
            : ". If a factor is its likelihood, name it in `sites`; it has " + listed(offers)));
  };
  return compile(report);
}

std::pair<std::vector<Variable>, Leaves> ScoredModel::observed_data(const Fit& fit) const {
  std::vector<Variable> variables;
  const Closure closure = stage([&](const Trace& sites) {
    Leaves values_and_masks;
    for (const auto& [name, offer] : observed_sites(sites)) {
      if (!offer.by_default) continue;
      const Site& site = *offer.site;
      variables.push_back(variable_of(site));
      variables.back().name = name;
      values_and_masks.push_back(site.value);
      values_and_masks.push_back(mask_of_values(site));
    }
    return values_and_masks;
  });
  const Leaves found = run(*closure.program, joined(forward_->arguments(fit, 0), closure.captures));
  Leaves values;
  for (Variable& variable : variables) {
    values.push_back(observed_value(found[2 * values.size()], found[2 * values.size() + 1]));
    variable.dtype = values.back().dtype();
  }
  return {variables, values};
}

std::vector<Variable> ScoredModel::with_dims(std::vector<Variable> variables) const {
  stage([&](const Trace& sites) {
    for (Variable& variable : variables) {
      const Site* site = sites.find(variable.name);
      if (!variable.dims.empty() || site == nullptr) continue;
      if (site->value.shape() == variable.shape) variable.dims = variable_of(*site).dims;
    }
    return Leaves();
  });
  return variables;
}

}  // namespace detail::inline model

Values prior_predictive(const std::function<void()>& model, const PriorPredictiveOptions& options) {
  const Predictor predictor = detail::compile_prior_predictive(model, options);
  return by_name(predictor, Shape{options.chains, options.draws}, options.threads);
}

Values posterior_predictive(const std::function<void()>& model, const Fit& fit,
                            const PosteriorPredictiveOptions& options) {
  return by_name(
      detail::compile_posterior_predictive(model, fit, options, detail::StoredSites::computed), fit,
      options.threads);
}

Values log_likelihood(const std::function<void()>& model, const Fit& fit,
                      const LogLikelihoodOptions& options) {
  return by_name(detail::ScoredModel(model, fit, options).compile_log_likelihood(), fit,
                 options.threads);
}

}  // namespace tracery
