// The C interface's methods, predictions and reports.
#include <absl/strings/str_join.h>
#include <tracery/fit/warnings.h>
#include <tracery/model/infer_discrete.h>
#include <tracery/report/report.h>

#include "arrays.h"
#include "io/stored_fit.h"
#include "loaded_model.h"
#include "options.h"
#include "watch.h"

namespace tracery::detail::inline capi {
namespace {

using Method = std::function<Fit()>;

template <class Options>
void read_common(OptionReader& given, const LoadedModel& model, const Watch& watch,
                 Options& options) {
  given.read("seed", options.seed);
  given.read("draws", options.draws);
  given.read("threads", options.threads);
  given.read("sites", options.sites);
  given.read("init_values", options.init_values);
  given.read("auto_geometry", options.auto_geometry);
  options.coords = model.data.coords();
  options.stop_token = watch.stop_token();
}

Method plan_nuts(OptionReader& given, const LoadedModel& model, Watch& watch) {
  NutsOptions options;
  read_common(given, model, watch, options);
  given.read("chains", options.chains);
  given.read("warmup", options.warmup);
  given.read("thin", options.thin);
  given.read("target_accept", options.target_accept);
  given.read("max_tree_depth", options.max_tree_depth);
  given.read("target_ess", options.target_ess);
  given.read("deadline_seconds", options.deadline_seconds);
  given.choose("adapt", {Adapt::automatic, Adapt::diag, Adapt::low_rank, Adapt::stan},
               options.adapt);
  options.init_strategy = static_cast<InitStrategy>(
      given.choose("init_strategy", {"uniform", "prior", "pathfinder"}).value_or(0));
  const std::size_t kernel = given.choose("kernel", {"nuts", "hmc", "random-walk"}).value_or(0);
  options.kernel = kernel == 0 ? nullptr : kernel == 1 ? hmc() : random_walk();
  given.finish(options);
  watch.follow(options);
  return [&model, options] {
    const Target& target = model.target(true).target();
    return mcmc::run_nuts(target, options, starts_from(model.source, model.data, target, options));
  };
}

Method plan_svi(OptionReader& given, const LoadedModel& model, const Watch& watch) {
  SviOptions options;
  read_common(given, model, watch, options);
  using enum AutoGuide;
  given.choose("guide", {delta, mean_field, low_rank, full_rank}, options.guide);
  given.choose("schedule",
               {Schedule::plateau, Schedule::constant, Schedule::exponential, Schedule::cosine},
               options.schedule);
  given.read("rank", options.rank);
  given.read("steps", options.steps);
  given.read("particles", options.particles);
  given.read("learning_rate", options.learning_rate);
  given.read("final_learning_rate", options.final_learning_rate);
  given.read("tolerance", options.tolerance);
  given.read("clip_norm", options.clip_norm);
  given.finish(options);
  return [&model, options] { return svi_from(model.source, model.data, options); };
}

Method plan_optimizer(Optimiser method, OptionReader& given, const LoadedModel& model,
                      const Watch& watch) {
  OptimizeOptions options;
  read_common(given, model, watch, options);
  given.read("iterations", options.iterations);
  given.read("paths", options.paths);
  given.read("jacobian", options.jacobian);
  given.finish(options);
  return [&model, method, options] {
    return optimize_from(model.source, model.data, method, options);
  };
}

Method plan(const std::string& name, OptionReader& given, const LoadedModel& model, Watch& watch) {
  if (name == "nuts") return plan_nuts(given, model, watch);
  if (name == "svi") return plan_svi(given, model, watch);
  for (const Optimiser method : {Optimiser::map, Optimiser::laplace, Optimiser::pathfinder}) {
    if (name == name_of(method)) return plan_optimizer(method, given, model, watch);
  }
  throw BadArgument("there is no method '" + name +
                    "'; there are nuts, svi, map, laplace and pathfinder");
}

const tracery_arrays* with_warnings(netcdf::Groups groups, const Fit& fit) {
  if (fit.draws_per_chain() > 0) {
    groups[0].attributes["warnings"] = absl::StrJoin(warnings(fit, summarize(fit)), "\n\n");
  }
  return hand_out(std::move(groups));
}

Fit fit_in(const tracery_arrays& arrays) {
  const netcdf::Groups groups = groups_of(arrays);
  try {
    return netcdf::fit_of(groups);
  } catch (const Error& error) {
    throw BadArgument(text("cannot use the fit: ", error.what()));
  }
}

}  // namespace

}  // namespace tracery::detail::inline capi

using namespace tracery;
using namespace tracery::detail;

int tracery_run(const tracery_model* model, const char* method, const char* options,
                tracery_callback callback, void* user_data, const tracery_arrays** result,
                char** error_msg) {
  return guarded(error_msg, [&] {
    *given(result, "result") = nullptr;
    OptionReader reader(given(method, "method"), options);
    NetcdfOptions layout{.model_name = given(model, "model")->source.name,
                         .coords = model->data.coords()};
    bool scores = true;
    bool predicts = false;
    int threads = 0;
    reader.read("log_likelihood", scores);
    reader.read("posterior_predictive", predicts);
    reader.read("max_pointwise_gb", layout.max_pointwise_gb);
    reader.read("threads", threads);
    const std::optional<std::size_t> discrete =
        reader.choose("discrete", {"draw", "most-probable"});
    if (discrete && model->source.saved)
      throw BadArgument("discrete: a saved or imported model cannot give its discrete states");
    if (scores || predicts) layout.model = model->source.on(model->data);

    Watch watch(callback, user_data);
    Fit fit = watch.run(plan(method, reader, *model, watch));
    layout.seed = fit.settings().seed.value_or(0);
    if (discrete && fit.draws_per_chain() > 0) {
      fit = infer_discrete(model->source.on(model->data), fit, {*discrete == 1, layout.seed})
                .with_coords(layout.coords);
    }
    *result = with_warnings(netcdf::groups_in_memory(fit, layout, predicts, threads), fit);
  });
}

int tracery_predict(const tracery_model* model, const tracery_arrays* fit, const char* options,
                    const tracery_arrays** result, char** error_msg) {
  return guarded(error_msg, [&] {
    *given(result, "result") = nullptr;
    OptionReader reader("predict", options);
    const std::optional<Fit> draws = fit != nullptr ? std::optional(fit_in(*fit)) : std::nullopt;
    TablePrediction task{.fit = draws ? &*draws : nullptr};
    reader.read("seed", task.options.seed);
    reader.read("sites", task.options.sites);
    reader.read("threads", task.options.threads);
    if (draws) {
      reader.read("redraw", task.options.redraw);
      reader.read("keep_observed", task.options.keep_observed);
    } else {
      reader.read("chains", task.chains);
      reader.read("draws", task.draws);
    }
    reader.finish();
    const Fit predicted = predict_from(given(model, "model")->source, model->data, task);
    const NetcdfOptions layout{.model_name = model->source.name,
                               .group = draws ? "predictions" : "prior_predictive"};
    *result = hand_out(netcdf::groups_in_memory(predicted, layout, false, 0));
  });
}

int tracery_report(const tracery_model* model, const tracery_arrays* fit, const char* path,
                   const char* options, char** error_msg) {
  return guarded(error_msg, [&] {
    OptionReader reader("report", options);
    ReportOptions page;
    if (model != nullptr) {
      page = {.title = model->source.name,
              .model = model->source.on(model->data),
              .coords = model->data.coords()};
    }
    reader.read("title", page.title);
    reader.read("seed", page.seed);
    reader.read("sites", page.sites);
    reader.read("notes", page.notes);
    reader.finish();
    write_report(given(path, "path"), fit_in(*given(fit, "fit")), page);
  });
}

int tracery_read_fit(const char* path, const tracery_arrays** result, char** error_msg) {
  return guarded(error_msg, [&] {
    *given(result, "result") = nullptr;
    const auto [fit, name] = read_stored_fit({given(path, "path")});
    *result = hand_out(netcdf::groups_in_memory(fit, {.model_name = name}, false, 0));
  });
}
