// Runs the chains of a fit, and hands what they make to the store, the sinks and the callback.
#include <tracery/infer/nuts.h>

#include <chrono>
#include <cmath>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "infer/src/mcmc/nuts_kernel.h"
#include "infer/src/mcmc/run/chain_threads.h"
#include "infer/src/mcmc/run/draw_store.h"

namespace tracery {
namespace mcmc {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds progress_interval{50};
constexpr std::chrono::microseconds quick_interval{100};
constexpr int quick_transitions = 16;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Adaptation adaptation_of(const Chain& chain) {
  const Metric& metric = chain.metric;
  Adaptation result{chain.step_size, {metric.variances().begin(), metric.variances().end()}};
  result.overshoots = chain.overshoots;
  for (std::size_t k = 0; k < metric.rank(); ++k) {
    const MetricTerm& term =
        result.low_rank.emplace_back(MetricTerm{metric.excess(k), metric.column(k)});
    for (std::size_t i = 0; i < term.direction.size(); ++i) {
      result.inverse_metric[i] += term.weight * term.direction[i] * term.direction[i];
    }
  }
  return result;
}

// What the chains share.
struct Run {
  const Target& target;
  const NutsOptions& options;
  DrawStore store;
  std::mutex progress_mutex{};
};

class ChainRun {
 public:
  ChainRun(Run& run, int chain, std::stop_token stop)
      : run_(run),
        options_(run.options),
        chain_(chain),
        stop_(std::move(stop)),
        evaluator_(run.target.evaluator()),
        kernel_(run.target, *evaluator_, options_),
        state_(kernel_.init(RandomStream(options_.seed, chain))),
        values_(run.store.values_per_draw()) {
    record_.stats.reserve(options_.kept_draws());
  }

  // The record is incomplete if the chain was asked to stop.
  ChainRecord complete() && {
    report_progress();
    if (warm_up() && sample()) {
      for (Sink* sink : options_.sinks) sink->end_chain(chain_, record_);
    }
    return std::move(record_);
  }

 private:
  bool warm_up() {
    for (int left = options_.warmup - 1; left >= 0; --left) {
      if (stop_.stop_requested()) return false;
      kernel_.step(state_);
      if (left == 0 || is_progress_due()) report_progress();
    }
    record_.adaptation = adaptation_of(state_.chain);
    record_.warmup_seconds = seconds_since(created_);
    return true;
  }

  bool sample() {
    const Clock::time_point start = Clock::now();
    for (Sink* sink : options_.sinks) sink->end_warmup(chain_, record_.adaptation);
    for (int left = options_.draws - 1; left >= 0; --left) {
      if (stop_.stop_requested()) return false;
      const Transition made = kernel_.step(state_);
      count(made);
      if (left % options_.thin == 0) keep(made.stats);
      if (left == 0 || is_progress_due()) report_progress();
    }
    record_.sampling_seconds = seconds_since(start);
    return true;
  }

  void count(const Transition& made) {
    ++record_.transitions;
    record_.leapfrog_steps += made.stats.leapfrog_steps;
    if (made.stats.divergent) ++record_.divergences;
    if (made.depth_limited) ++record_.depth_limited;
  }

  void keep(const DrawStats& stats) {
    evaluator_->constrain(state_.chain.point.position.span(), values_);
    run_.store.put(chain_, record_.stats.size(), values_);
    record_.stats.push_back(stats);
    for (Sink* sink : options_.sinks) sink->draw(chain_, stats, values_);
  }

  // Reading the clock would be a tenth of a quick transition, so quick ones share a reading.
  bool is_progress_due() {
    if (!options_.progress || --transitions_to_reading_ > 0) return false;
    const Clock::time_point before = std::exchange(last_reading_, Clock::now());
    transitions_to_reading_ = last_reading_ - before < quick_interval ? quick_transitions : 1;
    return last_reading_ >= next_progress_;
  }

  void report_progress() {
    if (!options_.progress) return;
    const std::scoped_lock lock(run_.progress_mutex);
    options_.progress({.chain = chain_,
                       .done = state_.transitions,
                       .total = std::int64_t{options_.warmup} + options_.draws,
                       .warming_up = state_.transitions < options_.warmup,
                       .divergences = record_.divergences});
    next_progress_ = Clock::now() + progress_interval;
  }

  Clock::time_point created_ = Clock::now();  // first, so that warm-up includes finding a start
  Run& run_;
  const NutsOptions& options_;
  int chain_;
  std::stop_token stop_;
  std::unique_ptr<Evaluator> evaluator_;
  NutsKernel kernel_;
  NutsState state_;
  std::vector<double> values_;
  ChainRecord record_;
  Clock::time_point next_progress_;
  Clock::time_point last_reading_;
  int transitions_to_reading_ = 1;
};

}  // namespace
}  // namespace mcmc

Fit nuts(const Target& target, const NutsOptions& options) {
  options.validate();
  if (target.dimension() == 0) {
    throw Error("nuts: there is nothing to sample: the model has no continuous latent values");
  }
  if (const double cost = target.gradient_cost(); !(std::isfinite(cost) && cost >= 0)) {
    throw Error("nuts: the target's gradient_cost must be finite and at least 0, but is " +
                std::to_string(cost));
  }
  mcmc::Run run{target, options, {target.variables(), options.chains, options.kept_draws()}};
  std::vector<ChainRecord> records(options.chains);

  for (Sink* sink : options.sinks) sink->begin_run(target.variables(), options);
  mcmc::for_each_chain(options.chains, options.threads, [&](int chain, const auto& stop) {
    records[chain] = mcmc::ChainRun(run, chain, stop).complete();
  });
  Fit fit(target.variables(), std::move(run.store).release(), std::move(records));
  for (Sink* sink : options.sinks) sink->end_run();
  return fit;
}

}  // namespace tracery
