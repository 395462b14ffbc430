// Which sites each kind of prediction reports, and under what names.
#include <tracery/distributions/improper.h>
#include <tracery/infer/predictive.h>

#include <algorithm>

#include "handlers/src/imputation.h"
#include "infer/src/model/forward_model.h"

namespace tracery {
namespace {

using detail::ForwardModel;
using detail::ForwardPlan;
using detail::Observations;
using detail::text;

struct Offer {
  const Site* site = nullptr;
  bool by_default = true;
};
using Offers = FrozenDict<Offer>;

bool is_factor(const Site& site) {
  return site.kind == SiteKind::sample && site.distribution.family() == Unit(0.0).family();
}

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
Values choose(const char* caller, const Offers& offers, const char* kinds,
              const std::vector<std::string>& wanted,
              const std::function<Array(const Site&)>& value_of) {
  Values chosen;
  for (const auto& [name, offer] : offers) {
    if (wanted.empty() && offer.by_default) chosen.set(name, value_of(*offer.site));
  }
  for (const std::string& name : wanted) {
    if (!offers.contains(name)) {
      throw Error(text(caller, ": the model has no ", kinds, " named '", name, "'; it has ",
                       listed(offers)));
    }
    chosen.set(name, value_of(*offers[name].site));
  }
  return chosen;
}

Values predict(const std::function<void()>& model, const ForwardPlan& plan,
               const std::vector<std::string>& wanted) {
  const ForwardModel forward(model, plan);
  return forward.collect([&](const Trace& sites) {
    Offers offers;
    for (const Site& site : sites) {
      if (site.kind != SiteKind::sample && site.kind != SiteKind::deterministic) continue;
      if (is_factor(site) || detail::imputed_site(site) || partly_observed_site(sites, site)) {
        continue;
      }
      offers.set(site.name, {&site, !forward.is_fitted(site.name)});
    }
    return choose(plan.caller, offers, "sample or deterministic site", wanted,
                  [](const Site& site) { return site.value; });
  });
}

Shape layout_of(const Fit& fit) { return {fit.chains().size(), fit.draws_per_chain()}; }

}  // namespace

Values prior_predictive(const std::function<void()>& model, const PriorPredictiveOptions& options) {
  if (options.chains < 1 || options.draws < 1) {
    throw Error(text("prior_predictive: chains and draws must be at least 1, not ", options.chains,
                     " and ", options.draws));
  }
  return predict(model,
                 {.caller = "prior_predictive",
                  .layout = {options.chains, options.draws},
                  .seed = options.seed},
                 options.sites);
}

Values posterior_predictive(const std::function<void()>& model, const Fit& fit,
                            const PosteriorPredictiveOptions& options) {
  return predict(
      model,
      {.caller = "posterior_predictive",
       .layout = layout_of(fit),
       .seed = options.seed,
       .observations = options.keep_observed ? Observations::kept : Observations::redrawn,
       .fit = &fit,
       .redraw = options.redraw},
      options.sites);
}

Values log_likelihood(const std::function<void()>& model, const Fit& fit,
                      const LogLikelihoodOptions& options) {
  const ForwardPlan plan{.caller = "log_likelihood",
                         .layout = layout_of(fit),
                         .seed = options.seed,
                         .observations = Observations::scored,
                         .fit = &fit,
                         .redraw = options.redraw};
  return ForwardModel(model, plan).collect([&](const Trace& sites) {
    Offers offers;
    for (const Site& site : sites) {
      if (!site.observed) continue;
      offers.set(partly_observed_site(sites, site).value_or(site.name), {&site, !is_factor(site)});
    }
    Values chosen =
        choose(plan.caller, offers, "observed site or factor", options.sites, &Site::log_prob);
    if (!chosen.empty()) return chosen;
    throw Error(text(
        "log_likelihood: the model observes nothing",
        offers.empty()
            ? ""
            : ". If a factor is its likelihood, name it in `sites`; it has " + listed(offers)));
  });
}

}  // namespace tracery
