// The `predict` command: the posterior predictive from a stored fit, or the prior predictive.
#include <tracery/model/predictive.h>

#include <ostream>

#include "commands/commands.h"
#include "findings.h"
#include "inputs.h"
#include "io/stored_fit.h"
#include "outputs.h"
#include "summary_table.h"

namespace tracery::cli {
namespace {

using detail::text;

struct PriorSize {
  int chains = PriorPredictiveOptions().chains;
  int draws = PriorPredictiveOptions().draws;

  void validate() const {
    if (chains < 1) throw Error(text("chains must be at least 1, but is ", chains));
    if (draws < 1) throw Error(text("draws must be at least 1, but is ", draws));
  }
};

struct PredictArguments {
  Inputs inputs;
  PriorSize size;
  OutputFlags outputs;
  std::vector<std::string> fits;
  std::vector<std::string> fit_data;
  std::vector<std::string> redraw;
  bool keep_observed = false;
  bool prior = false;
  bool has_prior_flags = false;
};

Flags flags_of(PredictArguments& arguments) {
  const auto for_prior = [&](Flag flag) {
    flag.take = [take = flag.take, &arguments](const std::string& word) {
      arguments.has_prior_flags = true;
      take(word);
    };
    return flag;
  };
  Flags flags = arguments.inputs.flags();
  flags.insert(flags.end(),
               {
                   paths_flag("--fit", "PATH",
                              "A netCDF file, or Stan CSV files or their folder; may repeat",
                              arguments.fits),
                   paths_flag("--fit-data", "FILE",
                              "The table that was fitted, for labels that the fit lacks",
                              arguments.fit_data),
                   names_flag("--redraw", "Draw these latents from the model, not the fit",
                              arguments.redraw),
                   switch_flag("--keep-observed", "Keep the observations, to forecast from them",
                               arguments.keep_observed),
                   switch_flag("--prior", "Draw from the prior, without a fit", arguments.prior),
                   for_prior(number_flag("--chains", "N", "Chains, with --prior", arguments.size,
                                         &PriorSize::chains)),
                   for_prior(number_flag("--draws", "N", "Draws a chain, with --prior",
                                         arguments.size, &PriorSize::draws)),
               });
  arguments.outputs.add_to(flags);
  return flags;
}

void check_usage(const PredictArguments& arguments) {
  if (arguments.prior != arguments.fits.empty()) {
    throw UsageError("predict needs either --fit DIR_OR_FILE or --prior");
  }
  if (!arguments.prior && arguments.has_prior_flags) {
    throw UsageError("--chains and --draws go with --prior; a fit gives one prediction a draw");
  }
  if (arguments.prior &&
      (arguments.keep_observed || !arguments.redraw.empty() || !arguments.fit_data.empty())) {
    throw UsageError("--redraw, --keep-observed and --fit-data go with --fit, not with --prior");
  }
}

void run_predict(const Program& program, const PredictArguments& arguments, std::ostream& out) {
  check_usage(arguments);
  const Data data = arguments.inputs.load(program, out);
  const std::optional<Fit> fit =
      arguments.prior ? std::nullopt : std::optional(detail::read_stored_fit(arguments.fits).fit);
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("--program", {program.file});
  paths.reads("--fit-data", arguments.fit_data);
  paths.reads_fit("--fit", arguments.fits);
  Outputs outputs(arguments.outputs,
                  {.name = program.name,
                   .seed = arguments.inputs.seed,
                   .group = arguments.prior ? "prior_predictive" : "predictions"},
                  paths);

  const Fit draws = detail::predict_from(
      program.source(), data,
      {.fit = fit ? &*fit : nullptr,
       .fit_data = read_merged(arguments.fit_data),
       .chains = arguments.size.chains,
       .draws = arguments.size.draws,
       .options = {arguments.inputs.seed, arguments.outputs.keep, arguments.redraw,
                   arguments.keep_observed, arguments.inputs.threads}});

  out << program.name << ": " << (arguments.prior ? "prior" : "posterior") << " predictive, "
      << size_of(draws) << ", seed " << arguments.inputs.seed << "\n\n"
      << summary_table(printable_summary(draws, {}));
  outputs.finish(draws, {}, out);
  outputs.throw_failures();
}

}  // namespace

Command predict_command(const Program& program) {
  const auto arguments = std::make_shared<PredictArguments>();
  return {"predict", "Predict from a stored fit, or from the prior", flags_of(*arguments),
          [&program, arguments](const Console& console) {
            run_predict(program, *arguments, console.out);
          }};
}

}  // namespace tracery::cli
