// Draws the enumerated sites, given each draw of the continuous ones.
#include <tracery/core/ops.h>
#include <tracery/model/infer_discrete.h>

#include <algorithm>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "handlers/handling.h"
#include "model/enumeration.h"
#include "model/predictions.h"
#include "model/staged_model.h"
#include "predict/forward_model.h"

namespace tracery {
namespace detail::inline model {
namespace {

class StatePicker {
 public:
  StatePicker(const std::function<void()>& model, const Fit& fit, const DiscreteOptions& options)
      : plan_{.caller = "infer_discrete",
              .seed = options.seed,
              .observations = Observations::kept,
              .fit = &fit},
        groups_(model, plan_),
        model_(
            [&] {
              const ColumnScope columns(&groups_.codings());
              const OnProcess fitted_params([&](Site& site) {
                if (site.kind != SiteKind::param || !fit.contains(site.name)) return;
                site.value = fit[site.name][0][0];
              });
              model();
            },
            {.method = "infer_discrete", .constrained = true}),
        rearranged_(compile_latents(model, fit)),
        executable_(stage(fit, options.most_probable)),
        key_(rng::key(options.seed)) {}

  Fit extended(const Fit& fit) {
    std::vector<Fit> surplus;
    const Leaves picked = pick_for(fit);
    for (const Fit& rest : fit.surplus()) surplus.push_back(extended(rest));
    std::vector<Variable> variables;
    Leaves draws;
    for (const Variable& variable : fit.variables()) {
      if (std::ranges::count(added_, variable.name, &Variable::name) > 0) continue;
      variables.push_back(variable);
      draws.push_back(fit[variable.name]);
    }
    return fit.with_draws(joined(variables, added_), joined(draws, picked), fit.chains())
        .with_surplus(std::move(surplus));
  }

 private:
  // Gives the latents for the model's groups, if those are not the fit's.
  std::optional<Predictor> compile_latents(const std::function<void()>& model, const Fit& fit) {
    for (const StagedModel::Latent& latent : model_.latents()) {
      if (fit.contains(latent.name)) continue;
      throw Error(text("infer_discrete: it needs draws of the latent '", latent.name,
                       "'. Fit the model, and keep that site"));
    }
    if (!groups_.rearranges()) return std::nullopt;
    const auto report = [&](const Trace& sites) {
      Predictor::Results results;
      for (const StagedModel::Latent& latent : model_.latents()) {
        const Site& site = sites[latent.name];
        results.set(latent.name, {model_.variable_of(site), site.value});
      }
      return results;
    };
    return Predictor({std::make_shared<const ForwardModel>(model, plan_), report},
                     DrawBlock(fit).layout);
  }

  Closure stage(const Fit& fit, bool most_probable) {
    for (const StagedModel::Latent& latent : model_.latents()) {
      const Shape shape = fit[latent.name].shape().drop_first(2);
      if (!rearranged_ && shape != latent.shape) {
        throw Error(text("infer_discrete: a draw of '", latent.name, "' has shape ", shape,
                         ", but the model needs ", latent.shape));
      }
    }
    const std::vector types = joined(std::vector{Type{DType::u32, {2}}}, model_.coordinate_types());
    return restage(
        stage_function(
            types, [&](Arrays in) { return values_at(fit, in.subspan(1), in[0], most_probable); }),
        Runner());
  }

  Leaves values_at(const Fit& fit, Arrays latents, const Array& key, bool most_probable) {
    Leaves values;
    const Trace any_states = model_.trace_at(latents);
    if (std::ranges::none_of(any_states,
                             [&](const Site& site) { return model_.value_needs_states(site); })) {
      throw Error("infer_discrete: the model has no latent that is marked {.enumerate = true}");
    }
    // Generated sites may share their random numbers, so all are drawn again if one is.
    const bool generates = std::ranges::any_of(any_states, [&](const Site& site) {
      return model_.is_generated(site) && model_.value_needs_states(site);
    });
    const Array seed = generates ? rng::bits(rng::fold_in(key, -1), {}, DType::i64) : Array();
    const Leaves states = model_.enumeration_at(latents).states(most_probable ? Array() : key);
    for (const Site& site : model_.trace_at(latents, states, seed)) {
      const bool is_redrawn = generates && model_.is_generated(site) && fit.contains(site.name);
      if ((!model_.value_needs_states(site) && !is_redrawn) || site.observed) continue;
      added_.push_back(model_.variable_of(site));
      values.push_back(site.value);
    }
    return values;
  }

  Leaves pick_for(const Fit& fit) {
    const Shape layout{fit.chains().size(), fit.draws_per_chain()};
    Leaves rows{rng::split(rng::fold_in(key_, fits_++), layout.elements())};
    const Leaves rearranged = rearranged_ ? (*rearranged_)(fit) : Leaves();
    for (const StagedModel::Latent& latent : model_.latents()) {
      const Array draws = rearranged_ ? rearranged[rows.size() - 1] : fit[latent.name];
      rows.push_back(reshape(astype(draws, DType::f64), Shape{layout.elements()} + latent.shape));
    }
    Leaves picked = executable_.for_each_row(rows);
    for (Array& draws : picked) draws = reshape(draws, layout + draws.shape().drop_first(1));
    return picked;
  }

  ForwardPlan plan_;
  GroupMatch groups_;
  StagedModel model_;
  std::optional<Predictor> rearranged_;
  std::vector<Variable> added_;
  Executable executable_;
  Array key_;
  int fits_ = 0;
};

}  // namespace
}  // namespace detail::inline model

Fit infer_discrete(const std::function<void()>& model, const Fit& fit,
                   const DiscreteOptions& options) {
  if (fit.draws_per_chain() == 0) throw Error("infer_discrete: the fit has no draws");
  return detail::StatePicker(model, fit, options).extended(fit);
}

Fit infer_discrete(const std::function<void()>& model, int draws, const DiscreteOptions& options) {
  if (draws < 1)
    throw Error(detail::text("infer_discrete: draws must be at least 1, but is ", draws));
  const Fit blank({}, {}, {{.stats = std::vector<DrawStats>(draws)}});
  const Fit picked = infer_discrete(model, blank, options);
  std::vector<Array> values;
  for (const Variable& variable : picked.variables()) values.push_back(picked[variable.name]);
  return Fit(picked.variables(), values, {{}}).with_approximation({.method = "Enumeration"});
}

}  // namespace tracery
