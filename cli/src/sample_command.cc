#include "cli/src/sample_command.h"

#include <tracery/infer/summary.h>
#include <tracery/infer/warnings.h>
#include <tracery/io/stan_csv.h>

#include <chrono>
#include <ostream>

#include "cli/src/interrupt.h"
#include "cli/src/progress_bars.h"
#include "cli/src/summary_table.h"
#include "infer/src/mcmc/run/run.h"
#include "infer/src/model/initial_values.h"
#include "infer/src/wording.h"
#include "io/src/checkpoint/checkpoint.h"

namespace tracery::cli {
namespace {

using detail::counted;
using detail::fixed;

using Clock = std::chrono::steady_clock;

std::string seconds(double count) { return fixed(count, count < 0.1 ? 3 : 2) + " s"; }
std::string seconds(Clock::duration time) {
  return seconds(std::chrono::duration<double>(time).count());
}

// The files that a run writes.
struct Outputs {
  Outputs(const Target& target, const Arguments& arguments) {
    if (!arguments.checkpoint.file.empty()) {
      checkpoint.emplace(target, arguments.nuts, arguments.checkpoint);
    }
    if (arguments.csv_folder) {
      csv.emplace(*arguments.csv_folder, StanCsvOptions{.model_name = arguments.program_name});
    }
  }

  std::optional<detail::Checkpoint> checkpoint;
  std::optional<StanCsvSink> csv;
};

Fit sample_into(Outputs& outputs, const Target& target, NutsOptions options,
                const mcmc::Starts& starts, const Console& console) {
  if (outputs.csv) options.sinks.push_back(&*outputs.csv);
  std::optional<ProgressBars> bars;
  if (console.terminal) {
    bars.emplace(console.err, *console.terminal, options);
    options.progress = [&](const Progress& progress) { bars->update(progress); };
  }
  const Interrupt interrupt;
  options.stop_token = interrupt.token();
  return mcmc::run_nuts(target, options, starts,
                        outputs.checkpoint ? &*outputs.checkpoint : nullptr);
}

void print_settings(std::ostream& out, const Arguments& arguments) {
  const NutsOptions& options = arguments.nuts;
  out << arguments.program_name << ": " << counted(options.chains, "chain") << " of "
      << (options.target_ess || options.deadline_seconds ? "up to " : "")
      << counted(options.draws, "draw") << " after " << options.warmup << " of warm-up";
  if (options.thin > 1) out << ", thinned to " << options.kept_draws();
  out << ", seed " << options.seed << '\n' << std::flush;
}

void print_stop(std::ostream& out, const Fit& fit, const NutsOptions& options) {
  switch (fit.stop_reason()) {
    case StopReason::completed:
      return;
    case StopReason::target_ess:
      out << "Stopped at the target ESS of " << *options.target_ess;
      break;
    case StopReason::deadline:
      out << "Stopped at the deadline of " << *options.deadline_seconds << " s";
      break;
    case StopReason::interrupted:
      out << "Stopped by Ctrl-C";
      break;
  }
  if (fit.draws_per_chain() == 0) {
    out << ", before the first draw. There is no result.\n";
    return;
  }
  out << ", with " << counted(std::ssize(fit.chains()), "chain") << " of "
      << counted(fit.draws_per_chain(), "draw") << ".\n";
  if (const std::int64_t short_chains = options.chains - std::ssize(fit.chains());
      short_chains > 0) {
    out << "Left out, for too few draws: " << counted(short_chains, "chain")
        << ". Slow chains can be a sign of a hard posterior.\n";
  }
  std::int64_t surplus = 0;
  for (const Fit& rest : fit.surplus()) surplus += rest.draws_per_chain();
  if (surplus > 0) {
    out << "Left out, to make the chains equally long: " << counted(surplus, "draw") << ".\n";
  }
}

void print_files(std::ostream& out, const Fit& fit, const Outputs& outputs,
                 const Arguments& arguments) {
  if (!outputs.csv) return;
  const std::string& folder = outputs.csv->written_to();
  out << "Wrote " << counted(std::ssize(fit.chains()), "Stan CSV file") << " to " << folder;
  if (!fit.surplus().empty()) out << ", and the draws left out as chain-N.csv.surplus";
  out << '\n';
  if (folder != *arguments.csv_folder) {
    out << "The earlier result in " << *arguments.csv_folder << " is unchanged.\n";
  }
}

void print_times(std::ostream& out, const Fit& fit, Clock::duration compiling,
                 Clock::duration running) {
  double warmup = 0;
  double sampling = 0;
  for (const ChainRecord& chain : fit.chains()) {
    warmup += chain.warmup_seconds / fit.chains().size();
    sampling += chain.sampling_seconds / fit.chains().size();
  }
  out << "Time: " << seconds(compiling) << " to compile, " << seconds(running)
      << " to run (a chain: " << seconds(warmup) << " warm-up, " << seconds(sampling)
      << " sampling)\n";
}

}  // namespace

void run_sample(const std::function<void()>& model,
                const std::function<std::unique_ptr<Target>()>& compile, const Arguments& arguments,
                const Console& console) {
  std::ostream& out = console.out;
  const Clock::time_point started = Clock::now();
  const std::unique_ptr<Target> target = compile();
  const mcmc::Starts starts = detail::find_starts(model, *target, arguments.nuts);
  const Clock::time_point compiled = Clock::now();
  print_settings(out, arguments);
  Outputs outputs(*target, arguments);
  if (arguments.checkpoint.resume) {
    out << (outputs.checkpoint->is_new() ? "Starting afresh, since nothing is saved in "
                                         : "Resuming from ")
        << arguments.checkpoint.file << '\n'
        << std::flush;
  }
  const Fit fit = sample_into(outputs, *target, arguments.nuts, starts, console);
  const Clock::time_point sampled = Clock::now();
  print_stop(out, fit, arguments.nuts);
  if (outputs.checkpoint &&
      (fit.stop_reason() == StopReason::interrupted || fit.stop_reason() == StopReason::deadline)) {
    out << "To go on, run the same command with --resume.\n";
  }
  if (fit.draws_per_chain() == 0) return;

  const Summary summary = summarize(fit);
  out << '\n' << summary_table(summary) << '\n' << worst_diagnostics(summary) << '\n';
  print_times(out, fit, compiled - started, sampled - compiled);
  print_files(out, fit, outputs, arguments);
  const std::optional<double>& wanted = arguments.nuts.target_ess;
  if (wanted && !(mcmc::lowest_ess(summary) >= *wanted)) {
    out << "\nWarning: the target ESS of " << *wanted << " was not reached.\n  Allow more "
        << (fit.stop_reason() == StopReason::completed ? "--draws" : "time") << ".\n";
  }
  for (const std::string& warning : warnings(fit, summary, arguments.nuts)) {
    out << '\n' << warning << '\n';
  }
}

}  // namespace tracery::cli
