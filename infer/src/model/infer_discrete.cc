// Draws the enumerated sites, given each draw of the continuous ones.
#include <tracery/core/ops.h>
#include <tracery/infer/infer_discrete.h>

#include <algorithm>

#include "compiler/src/executable.h"
#include "core/src/interpreter.h"
#include "handlers/src/on_process.h"
#include "infer/src/model/site_variable.h"
#include "infer/src/model/staged_model.h"

namespace tracery {
namespace detail {
namespace {

class StatePicker {
 public:
  StatePicker(const std::function<void()>& model, const Fit& fit, const DiscreteOptions& options)
      : model_(
            [&] {
              const OnProcess fitted_params([&](Site& site) {
                if (site.kind != SiteKind::param || !fit.contains(site.name)) return;
                site.value = fit[site.name][0][0];
              });
              model();
            },
            {.method = "infer_discrete", .constrained = true}),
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
    const Fit whole = Fit(joined(variables, added_), joined(draws, picked), fit.chains(),
                          fit.stop_reason(), surplus)
                          .with_settings(fit.settings())
                          .with_findings(fit.findings());
    return fit.approximation() ? whole.with_approximation(*fit.approximation()) : whole;
  }

 private:
  Closure stage(const Fit& fit, bool most_probable) {
    for (const StagedModel::Latent& latent : model_.latents()) {
      if (!fit.contains(latent.name)) {
        throw Error(text("infer_discrete: it needs draws of the latent '", latent.name,
                         "'. Fit the model, and keep that site"));
      }
      if (const Shape shape = fit[latent.name].shape().drop_first(2); shape != latent.shape) {
        throw Error(text("infer_discrete: a draw of '", latent.name, "' has shape ", shape,
                         ", but the model needs ", latent.shape));
      }
    }
    const std::vector types = joined(std::vector{Type{DType::u32, {2}}}, model_.coordinate_types());
    return restage(
        stage_function(
            types,
            [&](Arrays in) { return values_at(in.subspan(1), most_probable ? Array() : in[0]); }),
        Runner());
  }

  Leaves values_at(Arrays latents, const Array& key) {
    Leaves values;
    const Trace any_states = model_.trace_at(latents);
    if (std::ranges::none_of(any_states,
                             [&](const Site& site) { return model_.value_needs_states(site); })) {
      throw Error("infer_discrete: the model has no latent that is marked {.enumerate = true}");
    }
    for (const Site& site : model_.trace_at(latents, model_.enumeration_at(latents).states(key))) {
      if (!model_.value_needs_states(site) || site.observed) continue;
      added_.push_back(variable_of(site));
      values.push_back(site.value);
    }
    return values;
  }

  Leaves pick_for(const Fit& fit) {
    const Shape layout{fit.chains().size(), fit.draws_per_chain()};
    Leaves rows{rng::split(rng::fold_in(key_, fits_++), layout.elements())};
    for (const StagedModel::Latent& latent : model_.latents()) {
      rows.push_back(
          reshape(astype(fit[latent.name], DType::f64), Shape{layout.elements()} + latent.shape));
    }
    Leaves picked = executable_.for_each_row(rows);
    for (Array& draws : picked) draws = reshape(draws, layout + draws.shape().drop_first(1));
    return picked;
  }

  StagedModel model_;
  std::vector<Variable> added_;
  Executable executable_;
  Array key_;
  int fits_ = 0;
};

}  // namespace
}  // namespace detail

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
