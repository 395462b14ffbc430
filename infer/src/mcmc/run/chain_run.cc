#include "mcmc/run/chain_run.h"

#include <algorithm>
#include <string>
#include <utility>
#include "mcmc/trajectory/metric.h"
#include "model/draw_seed.h"

namespace tracery::mcmc {
namespace {

constexpr std::chrono::milliseconds progress_interval{50};
constexpr std::chrono::milliseconds turn_length{50};
constexpr std::chrono::microseconds quick_interval{100};
constexpr int quick_transitions = 16;
constexpr std::size_t most_unsaved_numbers = std::size_t{1} << 22;

Clock::duration duration_of(double seconds) {
  constexpr double decades = 1e9;  // which the clock can still add
  return std::chrono::duration_cast<Clock::duration>(
      std::chrono::duration<double>(std::min(seconds, decades)));
}

Adaptation adaptation_of(const Tuning& tuning) {
  const Metric metric(tuning.variances, tuning.axes);
  Adaptation result{tuning.step_size, tuning.variances};
  result.overshoots = tuning.trajectories > 1;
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

void append(std::vector<double>& positions, std::span<const double> position) {
  positions.insert(positions.end(), position.begin(), position.end());
}

bool is_large(const ChainLog& log) {
  constexpr std::size_t numbers_per_transition = 10;
  return log.warmup_positions.size() + log.draw_positions.size() +
             numbers_per_transition * (log.warmup.size() + log.draws.size()) >
         most_unsaved_numbers;
}

}  // namespace

ChainRun::Sampler::Sampler(const Run& run, int chain, const ChainLog& saved)
    : evaluator(run.target.evaluator()), values(detail::values_per_draw(run.target.variables())) {
  const int hosts = run.host_count();
  if (chain % hosts == 0) {
    evaluator->use_threads(threads_of_chain(run.options, chain, hosts));
    stepper = local_stepper(run.target, *evaluator, run.options, chain, start_of(run, chain), saved,
                            run.by_hand);
    return;
  }
  stepper = run.hosts->open(chain, start_of(run, chain), saved);
  const Place first = stepper->place();
  if (first.position.size() != run.target.dimension() ||
      !equal_but_for_rounding(Point(first.position, *evaluator).log_density, first.log_density)) {
    throw Error("nuts: rank " + std::to_string(chain % hosts) +
                " has another model or other data than rank 0");
  }
}

ChainRun::ChainRun(Run& run, int chain, ChainLog saved)
    : run_(run),
      options_(run.options),
      record_(saved.totals),
      energies_(saved.energies),
      saved_(std::move(saved)) {
  record_.id = chain;
  if (options_.deadline_seconds) deadline_ = run.started + duration_of(*options_.deadline_seconds);
}

bool ChainRun::take_turn(int limit, const std::stop_token& failure) {
  counted_until_ = last_reading_ = Clock::now();
  // Saved draws belong in the result, however soon the run is stopped.
  if (draws() >= limit || (!sampler_ && saved_.draws.empty() && must_stop())) return true;
  record_.stats.reserve(limit);
  if (!sampler_) begin();

  // With fewer threads than chains, turns let a stop find all of the chains about equally far.
  const bool takes_turns = options_.deadline_seconds || options_.stop_token.stop_possible();
  const Clock::time_point turn_end =
      takes_turns ? Clock::now() + turn_length : Clock::time_point::max();
  bool gives_way = false;
  while (draws() < limit && !gives_way && !must_stop()) {
    if (failure.stop_requested()) return true;
    is_warm_ ? step() : step_in_warmup();
    if (!read_clock()) continue;
    if (last_reading_ >= next_progress_) report_progress();
    if (run_.journal != nullptr && (last_reading_ >= next_save_ || is_large(unsaved_))) save();
    gives_way = last_reading_ >= turn_end && draws() < limit;
  }
  if (run_.journal != nullptr && !gives_way) save();
  count_time();
  if (record_.transitions == options_.draws) end();
  return !gives_way;
}

ChainRecord ChainRun::finish() && {
  if (sampler_) end();
  return std::move(record_);
}

void ChainRun::begin() {
  const ChainLog saved = std::exchange(saved_, {});
  sampler_ = std::make_unique<Sampler>(run_, record_.id, saved);
  unsaved_.warmup_begin = saved_transitions_ = sampler_->stepper->transitions();
  if (run_.journal != nullptr) {
    next_save_ = Clock::now() + duration_of(run_.journal->interval_seconds());
  }
  report_progress();
  if (saved_transitions_ < options_.warmup) return;

  end_warmup();
  if (saved.tuning) unsaved_.tuning.reset();
  const std::size_t dimension = run_.target.dimension();
  for (std::size_t i = 0; i < saved.draws.size(); ++i) {
    keep(saved.draws[i], std::span(saved.draw_positions).subspan(i * dimension, dimension));
  }
}

void ChainRun::step_in_warmup() {
  Stepper& stepper = *sampler_->stepper;
  Transition made = stepper.transition();
  if (run_.journal != nullptr) {
    const Place place = stepper.place();
    const bool is_changed = !place.changed_position.empty();
    made.stats.lp = place.log_density;
    unsaved_.warmup.push_back({made, place.random_words, is_changed});
    append(unsaved_.warmup_positions, is_changed ? place.changed_position : place.position);
  }
  if (run_.by_hand.warmup_draw && stepper.transitions() % options_.thin == 0) {
    const Place place = stepper.place();
    DrawStats stats = made.stats;
    stats.lp = place.log_density;
    // These count down from the largest number, and so share no seed with a later draw.
    const detail::DrawNumber number{options_.seed, static_cast<std::uint64_t>(record_.id),
                                    ~static_cast<std::uint64_t>(stepper.transitions())};
    record_values(run_.target, *sampler_->evaluator, number, place.position, sampler_->values);
    const std::span<double> values(sampler_->values.data(), run_.kept.values_per_draw());
    run_.kept.pick(sampler_->values, values);
    run_.by_hand.warmup_draw(stats, values);
  }
  stepper.learn(made);
  if (stepper.transitions() == options_.warmup) end_warmup();
}

void ChainRun::step() {
  Stepper& stepper = *sampler_->stepper;
  Transition made = stepper.transition();
  stepper.learn(made);
  ++record_.transitions;
  record_.leapfrog_steps += made.stats.leapfrog_steps;
  if (made.stats.divergent) ++record_.divergences;
  if (made.met_gap && ++gaps_.count == 1) append(gaps_.first, stepper.gap());
  if (made.depth_limited) ++record_.depth_limited;
  if (options_.thin > 1) energies_.add(made.stats.energy);
  if (static_cast<int>(options_.draws - record_.transitions) % options_.thin != 0) return;
  const Place place = stepper.place();
  made.stats.lp = place.log_density;
  keep(made.stats, place.position);
  if (run_.journal == nullptr) return;
  unsaved_.draws.push_back(made.stats);
  append(unsaved_.draw_positions, place.position);
}

void ChainRun::end_warmup() {
  report_progress();
  const Tuning tuning = sampler_->stepper->tuning();
  record_.adaptation = adaptation_of(tuning);
  changes_ = GeometryChanges::of(tuning.coordinates, tuning.trajectories);
  if (run_.journal != nullptr) unsaved_ = {.tuning = tuning};
  count_time();
  is_warm_ = true;
  for (Sink* sink : options_.sinks) sink->end_warmup(record_.id, record_.adaptation);
}

void ChainRun::keep(const DrawStats& stats, std::span<const double> position) {
  const detail::DrawNumber number{options_.seed, static_cast<std::uint64_t>(record_.id),
                                  record_.stats.size()};
  record_values(run_.target, *sampler_->evaluator, number, position, sampler_->values);
  run_.left_out.put(record_.id, sampler_->values);
  const std::span<double> values(sampler_->values.data(), run_.kept.values_per_draw());
  run_.kept.pick(sampler_->values, values);
  run_.store.put(record_.id, record_.stats.size(), values);
  record_.stats.push_back(stats);
  for (Sink* sink : options_.sinks) sink->draw(record_.id, stats, values);
}

void ChainRun::end() {
  report_progress();
  sampler_.reset();
  if (!is_warm_) return;
  record_.bfmi = energies_.bfmi();
  for (Sink* sink : options_.sinks) sink->end_chain(record_.id, record_);
}

void ChainRun::save() {
  const std::int64_t transitions = sampler_->stepper->transitions();
  if (std::exchange(saved_transitions_, transitions) == transitions) return;
  count_time();
  const Place place = sampler_->stepper->place();
  append(unsaved_.position, place.position);
  append(unsaved_.changed_position, place.changed_position);
  unsaved_.log_density = place.log_density;
  unsaved_.random_words = place.random_words;
  unsaved_.totals = {.warmup_seconds = record_.warmup_seconds,
                     .sampling_seconds = record_.sampling_seconds,
                     .transitions = record_.transitions,
                     .leapfrog_steps = record_.leapfrog_steps,
                     .divergences = record_.divergences,
                     .depth_limited = record_.depth_limited};
  unsaved_.energies = energies_;
  run_.journal->save(record_.id, unsaved_);
  unsaved_ = {.warmup_begin = transitions};
  next_save_ = Clock::now() + duration_of(run_.journal->interval_seconds());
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
  const std::int64_t done = sampler_->stepper->transitions();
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
