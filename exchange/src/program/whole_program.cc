#include "exchange/whole_program.h"

#include <tracery/core/ops.h>
#include <tracery/distributions/bijections.h>

#include <algorithm>

#include "core/interpreter.h"
#include "fit/draws.h"
#include "handlers/hints.h"
#include "model/initial_values.h"
#include "model/predictions.h"
#include "model/sites.h"
#include "model/staged_model.h"

namespace tracery::detail::inline exchange {
namespace {

using Model = std::function<void()>;

// It gives a prediction the shapes of the latents.
Fit fit_without_draws(const std::vector<Variable>& latents) {
  return {latents, DrawStore(latents, 1, 0).release(), std::vector<ChainRecord>(1)};
}

PartProgram part_of(const Prediction& prediction, const std::vector<Variable>& latents,
                    bool is_random) {
  std::vector<Type> types = types_of(latents);
  if (is_random) types.push_back({DType::i64, {}});
  PartProgram part{prediction.variables()};
  part.closure = stage_function(types, [&](Arrays inputs) {
    Values draw;
    for (std::size_t i = 0; i < latents.size(); ++i) draw.set(latents[i].name, inputs[i]);
    return prediction.at(is_random ? inputs.back() : Array(0), draw);
  });
  return part;
}

PartProgram likelihood_of(const Model& model, const std::vector<Variable>& latents, Part part) {
  const auto report = [&](const Trace& sites) {
    Prediction::Results results;
    for (const auto& [name, site] : observations_in(sites)) {
      if (part == Part::log_likelihood) {
        results.set(name, {pointwise_variable_of(*site), site->log_prob()});
      } else if (!is_factor(*site)) {
        Prediction::Result result{variable_of(*site),
                                  observed_value(site->value, mask_of_values(*site))};
        result.variable.dtype = result.value.dtype();
        results.set(name, result);
      }
    }
    return results;
  };
  return part_of(ScoredModel(model, fit_without_draws(latents), {}).prediction(report), latents,
                 false);
}

PartProgram coordinates_of(const Model& model, const StagedModel& staged,
                           const ModelProgram& program, const std::vector<Variable>& latents) {
  const StagedModel constrained(model, {.constrained = true});
  return {
      program.coordinates, stage_function(types_of(latents), [&](Arrays inputs) {
        Leaves values;
        for (const StagedModel::Latent& latent : constrained.latents()) {
          values.push_back(
              inputs[std::ranges::find(latents, latent.name, &Variable::name) - latents.begin()]);
        }
        const Trace sites = constrained.trace_at(values);
        Leaves coordinates;
        for (const StagedModel::Latent& latent : staged.latents()) {
          const Site& site = sites[latent.name];
          const Array point = site.distribution.bijection().inverse(site.value);
          coordinates.push_back(model::coordinates_of(latent, point));
        }
        return coordinates;
      })};
}

void note_sites(const StagedModel& staged, WholeProgram& program) {
  stage_function(staged.coordinate_types(), [&](Arrays coordinates) {
    const Trace sites = staged.trace_at(coordinates);
    for (const Site& site : sites) {
      if (site.infer.contains(remembered_hint)) program.remembered.insert(site.name);
    }
    for (const auto& [name, site] : observations_in(sites)) {
      const bool is_censored = site->distribution.name().find("Censored") != std::string::npos;
      if (is_censored || has_unequal_weights(*site)) program.incomparable.insert(name);
    }
    return Leaves();
  });
}

}  // namespace

Leaves PartProgram::operator()(Arrays arguments) const {
  return run(*closure.program, joined(arguments, closure.captures));
}

const PartProgram& WholeProgram::operator[](Part part) const {
  const auto place = static_cast<std::size_t>(part);
  if (parts[place].valid()) return parts[place].get();
  throw Error(text("the program was saved without its ", part_names[place],
                   "; save or import the model again"));
}

void WholeProgram::set(Part part, std::function<PartProgram()> stage) {
  parts[static_cast<std::size_t>(part)] = std::async(std::launch::deferred, std::move(stage));
}

std::vector<Variable> WholeProgram::latents() const {
  std::vector<Variable> found = variables;
  std::erase_if(found, [](const Variable& variable) { return variable.deterministic; });
  return found;
}

ModelProgram WholeProgram::without_jacobians() const {
  return {coordinates, variables, (*this)[Part::density_without_jacobians].closure, values, name};
}

std::vector<Type> types_of(const std::vector<Variable>& variables) {
  std::vector<Type> types;
  types.reserve(variables.size());
  for (const Variable& variable : variables) types.push_back({DType::f64, variable.shape});
  return types;
}

WholeProgram whole_program_of(const Model& model, const Coords& coords) {
  const StagedModel staged(model);
  WholeProgram program{program_of(staged)};
  attach_labels(program.variables, coords);
  note_sites(staged, program);
  const std::vector<Variable> latents = program.latents();
  const auto labelled = [coords](PartProgram part) {
    attach_labels(part.results, coords);
    return part;
  };
  program.set(Part::density_without_jacobians, [=] {
    return PartProgram{{{"log_density"}},
                       program_of(StagedModel(model, {.jacobians = false})).density};
  });
  program.set(Part::coordinates, [=, plain = ModelProgram(program)] {
    return coordinates_of(model, staged, plain, latents);
  });
  for (const Part part : {Part::log_likelihood, Part::observed_data}) {
    program.set(part, [=] { return labelled(likelihood_of(model, latents, part)); });
  }
  program.set(Part::predictive, [=] {
    const Fit fit = fit_without_draws(latents);
    return labelled(
        part_of(stage_posterior_predictive(model, fit, {}, StoredSites::computed), latents, true));
  });
  return program;
}

}  // namespace tracery::detail::inline exchange
