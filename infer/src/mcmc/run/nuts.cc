// Runs the chains of a fit in rounds until they are done or stopped, and makes a Fit of their
// draws.
#include <tracery/fit/summary.h>
#include <tracery/infer/nuts.h>
#include <tracery/infer/output_error.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "core/origin.h"
#include "fit/independent_draws.h"
#include "infer/run_plan.h"
#include "mcmc/geometry/description.h"
#include "mcmc/run/chain_run.h"
#include "mcmc/run/chain_threads.h"
#include "mcmc/run/divergence_notes.h"
#include "mcmc/starting_point.h"
#include "optimize/methods.h"

namespace tracery {
namespace mcmc {
namespace {

// Rounds grow geometrically, so that all the looks at the ESS cost a fixed multiple of the last.
constexpr int first_round_for_ess = 100;
constexpr int first_round_for_deadline = 1000;
constexpr double least_growth = 1.1;
constexpr double most_growth = 2;
constexpr double ess_margin = 1.05;

// Cutting all chains to the length of one that is this many times shorter would leave too little.
constexpr std::int64_t too_short_by = 4;

void check(const Target& target, const NutsOptions& options, const Starts& starts) {
  options.validate();
  if (target.dimension() == 0 && !target.generates()) {
    throw Error("nuts: there is nothing to sample: the model has no continuous latent values");
  }
  if (const double cost = target.gradient_cost(); !(std::isfinite(cost) && cost >= 0)) {
    throw Error(detail::text(
        "nuts: the target's gradient_cost must be finite and at least 0, but is ", cost));
  }
  if (starts.empty() &&
      (!options.init_values.empty() || options.init_strategy == InitStrategy::prior)) {
    throw Error("nuts: init_values and init_strategy need the model itself, not a Target");
  }
}

// In draws a chain. With a target ESS or a deadline, `draws` may be a cap far too high to store.
int first_round(const NutsOptions& options) {
  const int all = options.kept_draws();
  if (options.target_ess) return std::min(all, first_round_for_ess);
  return options.deadline_seconds ? std::min(all, first_round_for_deadline) : all;
}

// The first draws of every chain, with room for `length`.
detail::DrawStore resized_store(const Run& run, int length) {
  std::vector<int> all(run.options.chains);
  std::iota(all.begin(), all.end(), 0);
  return run.store.part(all, 0, length);
}

// What an earlier run has saved of each chain. Makes room for its draws.
std::vector<ChainLog> open_journal(Run& run) {
  if (run.journal == nullptr) return std::vector<ChainLog>(run.options.chains);
  const std::unique_ptr<Evaluator> evaluator = run.target.evaluator();
  RandomStream random(run.options.seed, 0);
  const Point start = run.starts.empty() ? find_starting_point(run.target, *evaluator, random)
                                         : Point(run.starts[0], *evaluator);
  std::vector<ChainLog> saved = run.journal->open(start.position.span(), start.log_density);
  int most = 0;
  for (const ChainLog& chain : saved) most = std::max(most, static_cast<int>(chain.draws.size()));
  if (most > run.store.draws_per_chain()) run.store = resized_store(run, most);
  return saved;
}

double lowest_ess_of_first(const Run& run, int length) {
  const Fit so_far(
      run.kept.variables(), resized_store(run, length).release(),
      std::vector(run.options.chains, ChainRecord{.stats = std::vector<DrawStats>(length)}));
  return lowest_ess(summarize(so_far));
}

// Each host has as many chains under way as it has threads.
void run_round(const Run& run, std::vector<ChainRun>& chains, int limit) {
  const int count = run.options.chains;
  const int hosts = run.host_count();
  for_each_chain(std::min(hosts, count), hosts,
                 [&](int host, const std::stop_token& failure_elsewhere) {
                   for_each_chain(
                       chains_of_host(count, host, hosts), run.options.threads,
                       [&](int own, const auto& failure) {
                         return chains[own * hosts + host].take_turn(limit, failure);
                       },
                       failure_elsewhere);
                   return true;
                 });
}

// The length of each round depends on the draws alone, so that they do not depend on the threads.
StopReason run_rounds(Run& run, std::vector<ChainRun>& chains) {
  const NutsOptions& options = run.options;
  const int all = options.kept_draws();
  int limit = first_round(options);
  while (true) {
    run_round(run, chains, limit);
    if (std::ranges::any_of(chains, [&](const ChainRun& chain) { return chain.draws() < limit; })) {
      return options.stop_token.stop_requested() ? StopReason::interrupted : StopReason::deadline;
    }
    if (limit == all) return StopReason::completed;

    double growth = most_growth;
    if (options.target_ess) {
      const double ess = lowest_ess_of_first(run, limit);
      if (ess >= *options.target_ess) return StopReason::target_ess;
      if (ess > 0)
        growth = std::clamp(ess_margin * *options.target_ess / ess, least_growth, growth);
    }
    limit = static_cast<int>(std::min<double>(all, std::ceil(growth * limit)));
    if (limit > run.store.draws_per_chain()) run.store = resized_store(run, limit);
  }
}

// Cuts the chains to one length. What is cut off, or left out, becomes the surplus.
Fit stopped_fit(const Run& run, std::vector<ChainRecord> records, StopReason reason) {
  const auto length_of = [](const ChainRecord& record) {
    return static_cast<int>(record.stats.size());
  };
  const int longest = length_of(*std::ranges::max_element(records, {}, length_of));
  const auto is_used = [&](const ChainRecord& record) {
    return length_of(record) * too_short_by >= longest;
  };
  int length = longest;
  for (const ChainRecord& record : records) {
    if (is_used(record)) length = std::min(length, length_of(record));
  }

  const std::vector<Variable>& variables = run.kept.variables();
  std::vector<int> used_ids;
  std::vector<ChainRecord> used;
  std::vector<Fit> surplus;
  for (ChainRecord& record : records) {
    const std::vector<int> id{record.id};
    ChainRecord rest;
    int first = 0;
    if (is_used(record)) {
      first = length;
      rest = {.stats = {record.stats.begin() + length, record.stats.end()},
              .adaptation = record.adaptation,
              .id = record.id};
      record.stats.resize(length);
      used_ids.push_back(record.id);
      used.push_back(std::move(record));
    } else {
      rest = std::move(record);
    }
    if (rest.stats.empty()) continue;
    surplus.emplace_back(variables, run.store.part(id, first, length_of(rest)).release(),
                         std::vector{rest}, reason, std::vector<Fit>());
  }
  return {variables, run.store.part(used_ids, 0, length).release(), std::move(used), reason,
          std::move(surplus)};
}

// What the draws that are left cannot show.
std::vector<std::string> findings_of(Run& run, const Fit& fit, const Gaps& gaps) {
  if (fit.draws_per_chain() == 0) return {};
  const NutsOptions& options = run.options;
  std::vector<int> used;
  used.reserve(fit.chains().size());
  for (const ChainRecord& chain : fit.chains()) used.push_back(chain.id);
  std::vector<std::string> found;
  if (options.target_ess && fit.stop_reason() != StopReason::target_ess &&
      !(lowest_ess(summarize(fit)) >= *options.target_ess)) {
    found.push_back(detail::text(
        "Warning: the target ESS of ", *options.target_ess, " was not reached.\n  Allow more ",
        fit.stop_reason() == StopReason::completed ? "--draws." : "time."));
  }
  if (const std::int64_t lost = options.chains - std::ssize(used); lost > 0) {
    found.push_back(detail::text(
        "Warning: ", lost, " of ", options.chains, " chains had too few draws at the stop, and ",
        lost == 1 ? "is" : "are", " left out.\n  A slow chain may be in a part of the posterior ",
        "that the others miss, which R-hat then cannot show. Allow more time."));
  }
  std::ranges::move(std::move(run.left_out).warnings(used, fit.draws_per_chain()),
                    std::back_inserter(found));
  std::ranges::move(divergence_notes(run.target, gaps), std::back_inserter(found));
  return found;
}

// One that fails costs neither the others nor the fit.
void end_sinks(const std::vector<Sink*>& sinks, const Fit& fit) {
  std::string failures;
  for (Sink* sink : sinks) {
    try {
      sink->note_fit(fit);
      fit.stop_reason() == StopReason::completed ? sink->end_run() : sink->end_run_early(fit);
    } catch (const Error& error) {
      failures.append(failures.empty() ? "" : "\n").append(error.what());
    }
  }
  if (!failures.empty()) throw OutputError(failures, fit);
}

}  // namespace

double lowest_ess(const Summary& summary) {
  double lowest = Diagnostics::undefined;
  for (const VariableSummary& variable : summary.variables) {
    for (const ElementSummary& element : variable.elements) {
      lowest = std::fmin(lowest, std::fmin(element.ess_bulk, element.ess_tail));
    }
  }
  return lowest;
}

Fit run_nuts(const Target& target, const NutsOptions& options, const Starts& given,
             Journal* journal, Hosts* hosts, const HandTuning& by_hand) {
  check(target, options, given);
  prepare_chains(target, options);
  const detail::Selection kept(target.variables(), options.sites, options.coords);
  const Starts starts = options.init_strategy == InitStrategy::pathfinder && target.dimension() > 0
                            ? detail::pathfinder_starts(target, options, given)
                            : given;
  Run run{target,
          options,
          starts,
          journal,
          hosts,
          by_hand,
          kept,
          {kept.variables(), options.chains, first_round(options)},
          {target.variables(), kept.variables(), options.chains, first_round(options)}};
  std::vector<ChainRun> chains;
  chains.reserve(options.chains);
  for (ChainLog& saved : open_journal(run)) {
    chains.emplace_back(run, static_cast<int>(chains.size()), std::move(saved));
  }

  for (Sink* sink : options.sinks) sink->begin_run(kept.variables(), options);
  const StopReason reason = run_rounds(run, chains);
  std::vector<ChainRecord> records;
  records.reserve(chains.size());
  Gaps gaps;
  GeometryChanges changes;
  for (ChainRun& chain : chains) {
    changes.add(chain.changes());
    gaps.count += chain.gaps().count;
    if (gaps.first.empty()) gaps.first = chain.gaps().first;
    records.push_back(std::move(chain).finish());
  }

  Fit fit = reason == StopReason::completed
                ? Fit(kept.variables(), std::move(run.store).release(), std::move(records))
                : stopped_fit(run, std::move(records), reason);
  RunSettings settings = plan_of(options).settings;
  changes.describe(target, settings);
  if (target.dimension() == 0) settings.options[detail::independent_option] = "true";
  fit = fit.with_settings(settings).with_findings(findings_of(run, fit, gaps));
  end_sinks(options.sinks, fit);
  return fit;
}

}  // namespace mcmc

Fit nuts(const Target& target, const NutsOptions& options) {
  return mcmc::run_nuts(target, options, {});
}

}  // namespace tracery
