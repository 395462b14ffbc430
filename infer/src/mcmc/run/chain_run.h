// One chain of a run. It works in turns, and hands what it makes to the store, the sinks, the
// journal and the callback.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>

#include "fit/draws.h"
#include "infer/journal.h"
#include "infer/run.h"
#include "infer/stepper.h"
#include "mcmc/geometry/description.h"

namespace tracery::mcmc {

using Clock = std::chrono::steady_clock;

// The points without a density that a chain has rejected after warm-up, since it began or resumed.
struct Gaps {
  std::int64_t count = 0;
  std::vector<double> first{};  // empty for a chain of another host
};

// What the chains share.
struct Run {
  const Target& target;
  const NutsOptions& options;
  const Starts& starts;
  Journal* journal;  // may be null
  Hosts* hosts;      // likewise
  const HandTuning& by_hand;
  const detail::Selection& kept;
  detail::DrawStore store;
  detail::LeftOutDraws left_out;
  Clock::time_point started = Clock::now();
  std::mutex progress_mutex{};

  int host_count() const { return hosts != nullptr ? hosts->count() : 1; }
};

// Aligned so that chains on different threads share no cache line.
class alignas(64) ChainRun {
 public:
  // Goes on from what is `saved`, which may be nothing.
  ChainRun(Run& run, int chain, ChainLog saved);

  // Works until the chain has kept `limit` draws, or the run stops or fails. Returns false if it
  // gives way to other chains before that.
  bool take_turn(int limit, const std::stop_token& failure);

  int draws() const { return static_cast<int>(record_.stats.size()); }

  const Gaps& gaps() const { return gaps_; }
  const GeometryChanges& changes() const { return changes_; }

  // Ends the chain where it stands.
  ChainRecord finish() &&;

 private:
  // All that only a chain under way needs.
  struct Sampler {
    Sampler(const Run& run, int chain, const ChainLog& saved);

    std::unique_ptr<Evaluator> evaluator;
    std::unique_ptr<Stepper> stepper;
    std::vector<double> values;
  };

  void begin();
  void step();
  void step_in_warmup();
  void end_warmup();
  void keep(const DrawStats& stats, std::span<const double> position);
  void end();
  void save();

  bool must_stop() const;
  bool read_clock();
  void count_time();
  void report_progress();

  Run& run_;
  const NutsOptions& options_;
  std::unique_ptr<Sampler> sampler_;
  ChainRecord record_;
  Gaps gaps_;
  GeometryChanges changes_;
  EnergyTotals energies_;
  bool is_warm_ = false;

  ChainLog saved_;  // until the chain begins
  ChainLog unsaved_;
  std::int64_t saved_transitions_ = 0;
  Clock::time_point next_save_;

  Clock::time_point deadline_ = Clock::time_point::max();
  Clock::time_point last_reading_;
  int transitions_to_reading_ = 1;
  Clock::time_point counted_until_;
  Clock::time_point next_progress_;
  std::int64_t reported_ = -1;  // transitions
};

}  // namespace tracery::mcmc
