#include "infer/src/mcmc/run/chain_run.h"

#include <algorithm>
#include <utility>

namespace tracery::mcmc {
namespace {

constexpr std::chrono::milliseconds progress_interval{50};
constexpr std::chrono::milliseconds turn_length{50};
constexpr std::chrono::microseconds quick_interval{100};
constexpr int quick_transitions = 16;

Clock::duration duration_of(double seconds) {
  constexpr double decades = 1e9;  // which the clock can still add
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(std::min(seconds, decades)));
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

std::span<const double> start_of(const Run& run, int chain) {
  if (run.starts.empty()) return {};
  return run.starts[chain];
}

}  // namespace

ChainRun::Sampler::Sampler(const Run& run, int chain)
    : evaluator(run.target.evaluator()),
      kernel(run.target, *evaluator, run.options),
      state(kernel.init(RandomStream(run.options.seed, chain), start_of(run, chain))),
      values(run.store.values_per_draw()) {}

ChainRun::ChainRun(Run& run, int chain) : run_(run), options_(run.options), record_{.id = chain} {
  if (options_.deadline_seconds) deadline_ = run.started + duration_of(*options_.deadline_seconds);
}

bool ChainRun::take_turn(int limit, const std::stop_token& failure) {
  counted_until_ = last_reading_ = Clock::now();
  if (draws() >= limit || (!sampler_ && must_stop())) return true;
  record_.stats.reserve(limit);
  if (!sampler_) begin();

  // With fewer threads than chains, turns let a stop find all of the chains about equally far.
  const bool takes_turns = options_.deadline_seconds || options_.stop_token.stop_possible();
  const Clock::time_point turn_end =
      takes_turns ? Clock::now() + turn_length : Clock::time_point::max();
  bool gives_way = false;
  while (draws() < limit && !gives_way && !must_stop()) {
    if (failure.stop_requested()) return true;
    step();
    if (!read_clock()) continue;
    if (last_reading_ >= next_progress_) report_progress();
    gives_way = last_reading_ >= turn_end && draws() < limit;
  }
  count_time();
  if (record_.transitions == options_.draws) end();
  return !gives_way;
}

ChainRecord ChainRun::finish() && {
  if (sampler_) end();
  return std::move(record_);
}

void ChainRun::begin() {
  sampler_ = std::make_unique<Sampler>(run_, record_.id);
  report_progress();
  if (options_.warmup == 0) end_warmup();
}

void ChainRun::step() {
  NutsState& state = sampler_->state;
  const Transition made = sampler_->kernel.step(state);
  if (!is_warm_) {
    if (state.transitions == options_.warmup) end_warmup();
    return;
  }
  ++record_.transitions;
  record_.leapfrog_steps += made.stats.leapfrog_steps;
  if (made.stats.divergent) ++record_.divergences;
  if (made.depth_limited) ++record_.depth_limited;
  if (static_cast<int>(options_.draws - record_.transitions) % options_.thin == 0) {
    keep(made.stats, state.chain.point.position.span());
  }
}

void ChainRun::end_warmup() {
  report_progress();
  record_.adaptation = adaptation_of(sampler_->state.chain);
  count_time();
  is_warm_ = true;
  for (Sink* sink : options_.sinks) sink->end_warmup(record_.id, record_.adaptation);
}

void ChainRun::keep(const DrawStats& stats, std::span<const double> position) {
  std::vector<double>& values = sampler_->values;
  sampler_->evaluator->constrain(position, values);
  run_.store.put(record_.id, record_.stats.size(), values);
  record_.stats.push_back(stats);
  for (Sink* sink : options_.sinks) sink->draw(record_.id, stats, values);
}

void ChainRun::end() {
  report_progress();
  sampler_.reset();
  if (!is_warm_) return;
  for (Sink* sink : options_.sinks) sink->end_chain(record_.id, record_);
}

bool ChainRun::must_stop() const {
  return last_reading_ >= deadline_ || options_.stop_token.stop_requested();
}

// A reading would be a tenth of a quick transition, so quick ones share it. Returns whether it
// took one.
bool ChainRun::read_clock() {
  if (--transitions_to_reading_ > 0) return false;
  const Clock::time_point before = std::exchange(last_reading_, Clock::now());
  transitions_to_reading_ = last_reading_ - before < quick_interval ? quick_transitions : 1;
  return true;
}

void ChainRun::count_time() {
  const Clock::time_point before = std::exchange(counted_until_, Clock::now());
  (is_warm_ ? record_.sampling_seconds : record_.warmup_seconds) +=
      std::chrono::duration<double>(counted_until_ - before).count();
}

void ChainRun::report_progress() {
  const std::int64_t done = sampler_->state.transitions;
  if (!options_.progress || std::exchange(reported_, done) == done) return;
  const std::scoped_lock lock(run_.progress_mutex);
  options_.progress({.chain = record_.id,
                     .done = done,
                     .total = std::int64_t{options_.warmup} + options_.draws,
                     .warming_up = done < options_.warmup,
                     .divergences = record_.divergences});
  next_progress_ = Clock::now() + progress_interval;
}

}  // namespace tracery::mcmc
