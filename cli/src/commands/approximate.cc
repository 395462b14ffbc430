// The `svi` and `optimize` commands: quick answers without MCMC.
#include <tracery/fit/warnings.h>
#include <tracery/infer/optimize.h>
#include <tracery/infer/svi.h>

#include <chrono>
#include <ostream>

#include "commands/commands.h"
#include "discrete_flag.h"
#include "findings.h"
#include "inputs.h"
#include "interrupt.h"
#include "io/world.h"
#include "on_ranks.h"
#include "outputs.h"
#include "summary_table.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

struct Common {
  Inputs inputs;
  OutputFlags outputs;
  std::vector<std::string> init_files;
  std::optional<DiscreteOptions> discrete;

  Flags flags_around(const Flags& own) {
    Flags flags = inputs.flags_for_fitting();
    flags.insert(flags.end(), own.begin(), own.end());
    flags.push_back(paths_flag("--init", "FILE", "Initial values as JSON; may repeat", init_files));
    flags.push_back(discrete_flag(discrete));
    outputs.add_to(flags);
    return flags;
  }
};

// `method` takes the program, the data, and options that have what all commands share.
template <class Options, class Method>
void fit_and_report(const Program& program, const Data& data, const Common& common, Options options,
                    const Method& method, std::ostream& out) {
  options.seed = common.inputs.seed;
  options.threads = detail::world::threads(common.inputs.threads);
  options.coords = data.coords();
  options.init_values = read_values(common.init_files);
  Paths paths;
  paths.reads("--data", common.inputs.data_files);
  paths.reads("--shards", {common.inputs.shards_file});
  paths.reads("--program", {program.file});
  paths.reads("--init", common.init_files);
  Outputs outputs(common.outputs,
                  {program.name, program.model_for_outputs(data), options.seed, options.coords},
                  paths);
  if (!outputs.needs_latents() && !common.discrete) options.sites = common.outputs.keep;

  const auto started = std::chrono::steady_clock::now();
  const Fit fit = [&] {
    const Interrupt interrupt;
    options.stop_token = interrupt.token();
    return with_discrete(common.discrete, program.model_on(data), method(program, data, options),
                         options.seed, options.coords);
  }();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - started;

  const Summary summary = printable_summary(fit, outputs.kept_of(fit.variables()));
  out << program.name << ", seed " << options.seed << '\n'
      << (fit.stop_reason() == StopReason::interrupted ? "Stopped by Ctrl-C.\n" : "");
  print_summary(out, fit, summary);
  out << "\nTime: " << detail::fixed(time.count(), 2) << " s\n";
  const std::vector<std::string> found = warnings(fit, summary);
  outputs.finish(fit, found, out);
  print_warnings(out, found);
  outputs.throw_failures();
}

template <class Options, class Method>
void run_method(const Program& program, const Common& common, const Options& options,
                const Method& method, std::ostream& out) {
  check_discrete(common.discrete, program);
  fit_on_first_rank(program, common.inputs, out, [&](const Program& fitted, const Data& data) {
    fit_and_report(fitted, data, common, options, method, out);
  });
}

struct SviArguments {
  Common common;
  SviOptions options;
  std::optional<AutoGuide> guide;
};

Flags flags_of(SviArguments& arguments) {
  SviOptions& svi = arguments.options;
  using enum AutoGuide;
  return arguments.common.flags_around({
      choice_flag("--guide", "GUIDE", {delta, mean_field, low_rank, full_rank}, arguments.guide,
                  "the model's own, or else mean-field"),
      number_flag("--rank", "N", "Directions of a low-rank guide", svi, &SviOptions::rank),
      number_flag("--steps", "N", "Steps, unless it converges first", svi, &SviOptions::steps),
      number_flag("--particles", "N", "Draws that a step averages", svi, &SviOptions::particles),
      number_flag("--learning-rate", "R", "At the start", svi, &SviOptions::learning_rate),
      number_flag("--final-learning-rate", "R", "At the end", svi,
                  &SviOptions::final_learning_rate),
      choice_flag("--schedule", "KIND",
                  {Schedule::plateau, Schedule::constant, Schedule::exponential, Schedule::cosine},
                  svi.schedule, name_of(svi.schedule)),
      number_flag("--clip-norm", "N", "The longest gradient", svi, &SviOptions::clip_norm),
      number_flag("--draws", "N", "Draws from the fitted guide", svi, &SviOptions::draws),
      plain_geometry_flag(svi.auto_geometry),
  });
}

void run_svi(const Program& program, const SviArguments& arguments, std::ostream& out) {
  if (arguments.options.rank && arguments.guide != AutoGuide::low_rank) {
    throw UsageError("--rank needs --guide low-rank");
  }
  const auto method = [&](const Program& fitted, const Data& data, SviOptions options) {
    if (program.options.guide && !arguments.guide) {
      return svi(fitted.model_on(data), [&] { program.options.guide(data); }, options);
    }
    options.guide = arguments.guide.value_or(options.guide);
    return svi_from(fitted.source(), data, options);
  };
  run_method(program, arguments.common, arguments.options, method, out);
}

using detail::Optimiser;

struct OptimizeArguments {
  Common common;
  OptimizeOptions options;
  Optimiser method = Optimiser::map;
};

Flags flags_of(OptimizeArguments& arguments) {
  OptimizeOptions& options = arguments.options;
  return arguments.common.flags_around({
      choice_flag("--method", "METHOD", {Optimiser::map, Optimiser::laplace, Optimiser::pathfinder},
                  arguments.method, "map"),
      number_flag("--iterations", "N", "Of L-BFGS, at most", options, &OptimizeOptions::iterations),
      switch_flag("--jacobian", "For map: the mode of the unconstrained latents", options.jacobian),
      number_flag("--draws", "N", "For laplace and pathfinder", options, &OptimizeOptions::draws),
      number_flag("--paths", "N", "For pathfinder", options, &OptimizeOptions::paths),
      plain_geometry_flag(options.auto_geometry),
  });
}

void run_optimize(const Program& program, const OptimizeArguments& arguments, std::ostream& out) {
  const auto method = [&](const Program& fitted, const Data& data, const OptimizeOptions& options) {
    return optimize_from(fitted.source(), data, arguments.method, options);
  };
  run_method(program, arguments.common, arguments.options, method, out);
}

}  // namespace

Command svi_command(const Program& program) {
  const auto arguments = std::make_shared<SviArguments>();
  return {
      "svi", "Fit a guide to the posterior by variational inference", flags_of(*arguments),
      [&program, arguments](const Console& console) { run_svi(program, *arguments, console.out); },
      true};
}

Command optimize_command(const Program& program) {
  const auto arguments = std::make_shared<OptimizeArguments>();
  return {"optimize", "Find the mode, or approximate by Laplace or Pathfinder",
          flags_of(*arguments),
          [&program, arguments](const Console& console) {
            run_optimize(program, *arguments, console.out);
          },
          true};
}

}  // namespace tracery::cli
