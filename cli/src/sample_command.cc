#include "cli/src/sample_command.h"

#include <tracery/infer/summary.h>
#include <tracery/io/stan_csv.h>

#include <chrono>
#include <ostream>

#include "cli/src/progress_bars.h"
#include "cli/src/summary_table.h"
#include "cli/src/verdict.h"
#include "cli/src/wording.h"

namespace tracery::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::string seconds(double count) { return fixed(count, count < 0.1 ? 3 : 2) + " s"; }
std::string seconds(Clock::duration time) {
  return seconds(std::chrono::duration<double>(time).count());
}

Fit sample_with_outputs(const Target& target, const Arguments& arguments, const Console& console) {
  NutsOptions options = arguments.nuts;
  std::optional<StanCsvSink> csv;
  if (arguments.csv_folder) {
    csv.emplace(*arguments.csv_folder, StanCsvOptions{.model_name = arguments.program_name});
    options.sinks.push_back(&*csv);
  }
  std::optional<ProgressBars> bars;
  if (console.terminal) {
    bars.emplace(console.err, *console.terminal, options);
    options.progress = [&](const Progress& progress) { bars->update(progress); };
  }
  return nuts(target, options);
}

void print_settings(std::ostream& out, const Arguments& arguments) {
  const NutsOptions& options = arguments.nuts;
  out << arguments.program_name << ": " << counted(options.chains, "chain") << " of "
      << counted(options.draws, "draw") << " after " << options.warmup << " of warm-up";
  if (options.thin > 1) out << ", thinned to " << options.kept_draws();
  out << ", seed " << options.seed << '\n' << std::flush;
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

void run_sample(const std::function<std::unique_ptr<Target>()>& compile, const Arguments& arguments,
                const Console& console) {
  std::ostream& out = console.out;
  const Clock::time_point started = Clock::now();
  const std::unique_ptr<Target> target = compile();
  const Clock::time_point compiled = Clock::now();
  print_settings(out, arguments);
  const Fit fit = sample_with_outputs(*target, arguments, console);
  const Clock::time_point sampled = Clock::now();

  const Summary summary = summarize(fit);
  out << '\n' << summary_table(summary) << '\n' << worst_diagnostics(summary) << '\n';
  print_times(out, fit, compiled - started, sampled - compiled);
  if (arguments.csv_folder) {
    out << "Wrote " << counted(arguments.nuts.chains, "Stan CSV file") << " to "
        << *arguments.csv_folder << '\n';
  }
  for (const std::string& warning : warnings(fit, summary, arguments.nuts)) {
    out << '\n' << warning << '\n';
  }
}

}  // namespace tracery::cli
