// The `sample` command: runs NUTS and reports on the result.
#include <tracery/fit/warnings.h>

#include <chrono>
#include <ostream>

#include "commands/commands.h"
#include "discrete_flag.h"
#include "findings.h"
#include "infer/run.h"
#include "inputs.h"
#include "interrupt.h"
#include "io/checkpoint_journal.h"
#include "io/stored_fit.h"
#include "io/world.h"
#include "model/initial_values.h"
#include "on_ranks.h"
#include "outputs.h"
#include "progress_bars.h"
#include "support/text.h"

namespace tracery::cli {
namespace {

using detail::counted;
using detail::fixed;

using Clock = std::chrono::steady_clock;

struct SampleArguments {
  Inputs inputs;
  NutsOptions nuts;
  OutputFlags outputs;
  std::vector<std::string> init_files;
  CheckpointOptions checkpoint;  // none without a file
  std::optional<DiscreteOptions> discrete;
};

Flag kernel_flag(NutsOptions& options) {
  return word_flag("--kernel", "KERNEL", "", {"nuts", "hmc", "random-walk"}, "nuts",
                   [&](std::size_t choice) {
                     options.kernel = choice == 0 ? nullptr : choice == 1 ? hmc() : random_walk();
                   });
}

Flag init_flag(SampleArguments& arguments) {
  Flag flag =
      paths_flag("--init", "FILE", "Initial values as JSON, 'prior' or 'pathfinder'; may repeat",
                 arguments.init_files);
  flag.take = [take_file = flag.take, &arguments](const std::string& word) {
    if (word == "prior") {
      arguments.nuts.init_strategy = InitStrategy::prior;
    } else if (word == "pathfinder") {
      arguments.nuts.init_strategy = InitStrategy::pathfinder;
    } else {
      take_file(word);
    }
  };
  return flag;
}

Flags flags_of(SampleArguments& arguments) {
  NutsOptions& nuts = arguments.nuts;
  Flags flags = arguments.inputs.flags_for_fitting();
  flags.insert(
      flags.end(),
      {
          number_flag("--chains", "N", "Chains", nuts, &NutsOptions::chains),
          number_flag("--warmup", "N", "Warm-up transitions a chain", nuts, &NutsOptions::warmup),
          number_flag("--draws", "N", "Draws a chain, before thinning", nuts, &NutsOptions::draws),
          number_flag("--thin", "N", "Keep one draw in N", nuts, &NutsOptions::thin),
          kernel_flag(nuts),
          choice_flag("--adapt", "METRIC",
                      {Adapt::automatic, Adapt::diag, Adapt::low_rank, Adapt::stan}, nuts.adapt,
                      name_of(nuts.adapt)),
          plain_geometry_flag(nuts.auto_geometry),
          number_flag("--target-accept", "P", "Higher gives smaller steps", nuts,
                      &NutsOptions::target_accept),
          number_flag("--max-tree-depth", "N", "Allow 2^N steps a trajectory", nuts,
                      &NutsOptions::max_tree_depth),
          number_flag("--target-ess", "N", "Stop once every ESS is N, or at --draws", nuts,
                      &NutsOptions::target_ess),
          number_flag("--deadline", "SECONDS", "Stop after this time, and keep the draws", nuts,
                      &NutsOptions::deadline_seconds),
          init_flag(arguments),
          discrete_flag(arguments.discrete),
          path_flag("--checkpoint", "FILE", "Save the chains every few seconds",
                    arguments.checkpoint.file),
          switch_flag("--resume", "Go on from the checkpoint", arguments.checkpoint.resume),
      });
  arguments.outputs.add_to(flags);
  return flags;
}

// What every rank knows.
NutsOptions options_of(const SampleArguments& arguments) {
  NutsOptions options = arguments.nuts;
  options.seed = arguments.inputs.seed;
  options.threads = detail::world::threads(arguments.inputs.threads);
  return options;
}

NutsOptions options_of(const SampleArguments& arguments, const Data& data) {
  NutsOptions options = options_of(arguments);
  options.coords = data.coords();
  options.init_values = read_values(arguments.init_files);
  return options;
}

Paths paths_of(const Program& program, const SampleArguments& arguments) {
  Paths paths;
  paths.reads("--data", arguments.inputs.data_files);
  paths.reads("--shards", {arguments.inputs.shards_file});
  paths.reads("--program", {program.file});
  paths.reads("--init", arguments.init_files);
  paths.writes("--checkpoint", arguments.checkpoint.file);
  return paths;
}

std::string seconds(double count) { return fixed(count, count < 0.1 ? 3 : 2) + " s"; }
std::string seconds(Clock::duration time) {
  return seconds(std::chrono::duration<double>(time).count());
}

Fit run_chains(const Target& target, NutsOptions options, const mcmc::Starts& starts,
               mcmc::Journal* journal, mcmc::Hosts* hosts, const Console& console) {
  std::optional<ProgressBars> bars;
  if (console.terminal) {
    bars.emplace(console.err, *console.terminal, options);
    options.progress = [&](const Progress& progress) { bars->update(progress); };
  } else if (detail::world::size() > 1) {
    options.progress = ProgressLines(console.err, options.chains);
  }
  const Interrupt interrupt;
  options.stop_token = interrupt.token();
  return mcmc::run_nuts(target, options, starts, journal, hosts);
}

void print_settings(std::ostream& out, const std::string& name, const Target& target,
                    const NutsOptions& options) {
  const bool moves = target.dimension() > 0;
  out << name << ": " << counted(options.chains, "chain") << " of "
      << (options.target_ess || options.deadline_seconds ? "up to " : "")
      << counted(options.draws, moves ? "draw" : "independent draw");
  if (moves) out << " after " << options.warmup << " of warm-up";
  if (options.thin > 1) out << ", thinned to " << options.kept_draws();
  if (moves && options.kernel) out << ", by " << options.kernel->name();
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
  out << ", with " << size_of(fit) << ".\n";
  std::int64_t surplus = 0;
  for (const Fit& rest : fit.surplus()) surplus += rest.draws_per_chain();
  if (surplus > 0) {
    out << "Left out, to make the chains equally long: " << counted(surplus, "draw") << ".\n";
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

// The other ranks that run chains, and the target that all of them have compiled.
struct Spread {
  mcmc::Hosts* hosts = nullptr;
  std::shared_ptr<const Target> target{};
  Clock::duration compiling{};
};

void fit_and_report(const Program& program, const Data& data, const SampleArguments& arguments,
                    const Console& console, const Spread& spread = {}) {
  std::ostream& out = console.out;
  NutsOptions options = options_of(arguments, data);
  const std::function<void()> model = program.model_on(data);
  Outputs outputs(arguments.outputs,
                  {program.name, program.model_for_outputs(data), options.seed, options.coords},
                  paths_of(program, arguments));

  const Clock::time_point started = Clock::now() - spread.compiling;
  const std::shared_ptr<const Target> target =
      spread.target ? spread.target : program.compile(data);
  if (arguments.discrete) {
    // The files wait for the states. A draw of no importance shows any fault before the run does.
    const NutsOptions trial{.chains = 1,
                            .warmup = 0,
                            .draws = 1,
                            .seed = options.seed,
                            .max_tree_depth = 1,
                            .init_values = options.init_values};
    const Fit one = mcmc::run_nuts(*target, trial, mcmc::find_starts(model, *target, trial));
    outputs.kept_of(
        with_discrete(arguments.discrete, model, one, options.seed, options.coords).variables());
  } else {
    outputs.attach_to(options, target->variables(), console.err);
  }
  const mcmc::Starts starts = starts_from(program.source(), data, *target, options);
  const Clock::time_point compiled = Clock::now();
  print_settings(out, program.name, *target, options);
  std::unique_ptr<detail::Checkpoint> checkpoint;
  if (!arguments.checkpoint.file.empty())
    checkpoint = detail::open_checkpoint(*target, options, arguments.checkpoint);
  if (arguments.checkpoint.resume) {
    out << (checkpoint->is_new() ? "Starting afresh, since nothing is saved in " : "Resuming from ")
        << arguments.checkpoint.file << '\n'
        << std::flush;
  }
  Fit fit = run_chains(*target, options, starts, checkpoint.get(), spread.hosts, console);
  const Clock::time_point sampled = Clock::now();
  print_stop(out, fit, options);
  if (checkpoint) outputs.attempt([&] { checkpoint->throw_failure(); });
  if (checkpoint && detail::was_cut_short(fit.stop_reason())) {
    out << "To go on, run the same command with --resume.\n";
  }
  if (fit.draws_per_chain() == 0) return outputs.throw_failures();
  fit = with_discrete(arguments.discrete, model, fit, options.seed, options.coords);

  const std::vector<std::string> kept = outputs.kept_of(fit.variables());
  const Summary summary = printable_summary(fit, kept);
  print_summary(out, fit, summary);
  print_times(out, fit, compiled - started, sampled - compiled);
  const std::vector<std::string> found = warnings(fit.select(kept), summary);
  outputs.finish(fit, found, out);
  print_warnings(out, found);
  outputs.throw_failures();
}

void spread_chains(const Program& program, const SampleArguments& arguments,
                   const Console& console) {
  Data data;
  Spread spread;
  detail::world::together([&] {
    data = arguments.inputs.load(program, console.out);
    const Clock::time_point started = Clock::now();
    spread.target = program.compile(data);
    spread.compiling = Clock::now() - started;
  });
  const NutsOptions options = options_of(arguments);
  detail::require_same_run(*spread.target, options);
  if (detail::world::rank() > 0) return detail::serve_chains(*spread.target, options);
  detail::RankHosts hosts;
  spread.hosts = &hosts;
  fit_and_report(program, data, arguments, console, spread);
}

void run_sample(const Program& program, const SampleArguments& arguments, const Console& console) {
  if (arguments.checkpoint.resume && arguments.checkpoint.file.empty()) {
    throw UsageError("--resume needs --checkpoint FILE");
  }
  check_discrete(arguments.discrete, program);
  if (detail::world::size() > 1 && arguments.inputs.shards_file.empty())
    return spread_chains(program, arguments, console);
  fit_on_first_rank(program, arguments.inputs, console.out,
                    [&](const Program& fitted, const Data& data) {
                      fit_and_report(fitted, data, arguments, console);
                    });
}

}  // namespace

Command sample_command(const Program& program) {
  const auto arguments = std::make_shared<SampleArguments>();
  return {
      "sample", "Sample the posterior with NUTS", flags_of(*arguments),
      [&program, arguments](const Console& console) { run_sample(program, *arguments, console); },
      true};
}

}  // namespace tracery::cli
