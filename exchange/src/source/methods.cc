// A saved program is fitted as a model of its coordinates, whose draws are then constrained.
#include <tracery/core/ops.h>
#include <tracery/model/compile_model.h>

#include <algorithm>

#include "compiler/executable.h"
#include "core/interpreter.h"
#include "exchange/model_source.h"
#include "model/draw_seed.h"
#include "model/sites.h"
#include "source/recorded_sites.h"

namespace tracery::detail::inline exchange {
namespace {

// The other latents stand at the origin of their coordinates. A support may depend on them, and
// they on the given ones, so the two are settled in turn.
Values coordinates_at(const WholeProgram& program, const Values& given) {
  if (given.empty()) return {};
  const std::vector<Variable> latents = program.latents();
  for (const auto& [name, value] : given) {
    const auto latent = std::ranges::find(latents, name, &Variable::name);
    if (latent == latents.end())
      throw Error(
          text("there is an initial value for '", name, "', which is no latent of the model"));
    if (!broadcasts_to(value.shape(), latent->shape)) {
      throw Error(text("the initial value of '", name, "' has shape ", value.shape(),
                       ", but the site has ", latent->shape));
    }
  }
  Leaves position;
  for (const Variable& latent : program.coordinates) position.push_back(zeros(latent.shape));
  Values found;
  for (std::size_t turn = 0; turn <= std::min<std::size_t>(given.size(), 8); ++turn) {
    const Leaves all = program.values_at(position);
    Leaves values;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Variable& site = program.variables[i];
      if (site.deterministic) continue;
      values.push_back(given.contains(site.name)
                           ? broadcast_to(astype(given[site.name], DType::f64), site.shape)
                           : all[i]);
    }
    const Leaves coordinates = program[Part::coordinates](values);
    for (std::size_t i = 0; i < position.size(); ++i) {
      const std::string& name = program.coordinates[i].name;
      if (!given.contains(name)) continue;
      found.set(name, coordinates[i]);
      position[i] = where(isfinite(coordinates[i]), coordinates[i], 0.0);
    }
  }
  for (const auto& [name, coordinates] : found) {
    if (all(isfinite(coordinates)).item<bool>()) continue;
    throw Error(text("the initial value of '", name, "' is not inside its support"));
  }
  return found;
}

Fit constrained(const ModelProgram& program, const Fit& fit, std::uint64_t seed) {
  const Shape layout{fit.chains().size(), fit.draws_per_chain()};
  Leaves rows;
  for (const Variable& latent : program.coordinates) {
    rows.push_back(reshape(fit[latent.name], Shape{layout.elements()} + latent.shape));
  }
  if (program.generates()) {
    std::vector<std::int64_t> seeds(layout.elements());
    for (std::size_t draw = 0; draw < seeds.size(); ++draw) {
      seeds[draw] = static_cast<std::int64_t>(draw_seed(seed, 0, draw));
    }
    rows.emplace_back(std::move(seeds), Shape{layout.elements()});
  }
  Leaves draws = Executable(program.values).for_each_row(rows);
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const Variable& variable = program.variables[i];
    draws[i] = astype(reshape(draws[i], layout + variable.shape), variable.dtype);
  }
  return fit.with_draws(program.variables, draws, fit.chains());
}

template <class Options, class Method>
Fit fit_with(const Method& method, const ModelSource& source, const Data& data, Options options,
             bool jacobians) {
  if (!source.saved) return method(source.on(data), options);
  const WholeProgram& saved = *source.saved;
  const ModelProgram program = jacobians ? ModelProgram(saved) : saved.without_jacobians();
  const std::vector<std::string> sites =
      kept_variables(std::exchange(options.sites, {}), program.variables, {});
  options.init_values = coordinates_at(saved, options.init_values);
  const Fit fit = method([&] { coordinate_sites(program); }, options);
  return constrained(program, fit, options.seed).select(sites).with_coords(options.coords);
}

// A program has its data coded as they were when it was saved.
void require_same_coding(const WholeProgram& program, const Fit& fit) {
  const auto refuse = [](const std::string& site, const char* what) {
    return Error(
        text("the fit and the program have different ", what, " for '", site,
             "', so the program was saved with other data. Predict with the model itself"));
  };
  Leaves origin;
  for (const Variable& latent : program.coordinates) origin.push_back(zeros(latent.shape));
  const Leaves values = program.remembered.empty() ? Leaves() : program.values_at(origin);
  for (std::size_t i = 0; i < program.variables.size(); ++i) {
    const Variable& own = program.variables[i];
    const auto fitted = std::ranges::find(fit.variables(), own.name, &Variable::name);
    const bool is_remembered = program.remembered.contains(own.name);
    if (fitted == fit.variables().end()) {
      if (is_remembered)
        throw Error(text("the fit lacks '", own.name, "', which tells how its data were coded"));
      continue;
    }
    for (std::size_t axis = 0; axis < std::min(own.dims.size(), fitted->dims.size()); ++axis) {
      const auto& labels = fitted->dims[axis].labels;
      if (!labels.empty() && !own.dims[axis].labels.empty() && labels != own.dims[axis].labels)
        throw refuse(own.name, "labels");
    }
    if (!is_remembered || fit.draws_per_chain() == 0) continue;
    const Array first = fit[own.name][0][0];
    if (first.shape() != own.shape || any(abs(first - values[i]) > 1e-9 * abs(first)).item<bool>())
      throw refuse(own.name, "values");
  }
}

}  // namespace

std::unique_ptr<Target> compile_from(const ModelSource& source, const Data& data) {
  return source.saved ? compile_saved_program(*source.saved) : compile_model(source.on(data));
}

mcmc::Starts starts_from(const ModelSource& source, const Data& data, const Target& target,
                         const NutsOptions& options) {
  if (!source.saved) return mcmc::find_starts(source.on(data), target, options);
  if (options.init_strategy == InitStrategy::prior)
    throw Error("a saved or imported model cannot start from its prior, which it cannot draw from");
  NutsOptions own = options;
  own.init_values = coordinates_at(*source.saved, options.init_values);
  return mcmc::find_starts([&] { coordinate_sites(*source.saved); }, target, own);
}

Fit svi_from(const ModelSource& source, const Data& data, const SviOptions& options) {
  const auto method = [](const std::function<void()>& model, const SviOptions& own) {
    return svi(model, own);
  };
  return fit_with(method, source, data, options, options.guide != AutoGuide::delta);
}

Fit optimize_from(const ModelSource& source, const Data& data, Optimiser method,
                  const OptimizeOptions& options) {
  const auto chosen = [&](const std::function<void()>& model, const OptimizeOptions& own) {
    return method == Optimiser::map       ? optimize(model, own)
           : method == Optimiser::laplace ? laplace(model, own)
                                          : pathfinder(model, own);
  };
  return fit_with(chosen, source, data, options, method != Optimiser::map || options.jacobian);
}

Fit predict_from(const ModelSource& source, const Data& data, const TablePrediction& task) {
  if (source.saved) {
    const bool draws_latents =
        task.fit == nullptr ? !source.saved->latents().empty() : !task.options.redraw.empty();
    if (draws_latents || task.options.keep_observed) {
      throw Error(
          "a saved program draws only its observed sites, from a fit. For the prior, to redraw a "
          "latent or to keep the observations, predict with the model itself");
    }
    (*source.saved)[Part::predictive];
    if (task.fit != nullptr) require_same_coding(*source.saved, *task.fit);
  }
  return predict_for_table(source.model, data, task);
}

}  // namespace tracery::detail::inline exchange
