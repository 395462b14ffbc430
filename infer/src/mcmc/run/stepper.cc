#include "infer/stepper.h"

#include "mcmc/nuts_kernel.h"
#include "support/thread_pool.h"

namespace tracery::mcmc {
namespace {

NutsState state_after_warmup(const ChainLog& saved, const Tuning& tuning,
                             const NutsOptions& options, int chain, Evaluator& evaluator) {
  RandomStream random(options.seed, chain);
  random.seek(saved.random_words);
  return {.transitions = options.warmup + saved.totals.transitions,
          .chain = {Point(saved.position, evaluator), random, Metric(tuning.variances, tuning.axes),
                    tuning.step_size, tuning.overshoots}};
}

class LocalStepper final : public Stepper {
 public:
  LocalStepper(const Target& target, Evaluator& evaluator, const NutsOptions& options, int chain,
               std::span<const double> start, const ChainLog& saved)
      : kernel_(target, evaluator, options),
        state_(saved.tuning ? state_after_warmup(saved, *saved.tuning, options, chain, evaluator)
                            : kernel_.init(RandomStream(options.seed, chain), start)) {
    replay_warmup(saved, evaluator);
  }

  Place place() const override {
    const Chain& chain = state_.chain;
    return {state_.transitions, chain.point.position.span(), chain.point.log_density,
            chain.random.words_used()};
  }
  Transition transition() override { return kernel_.transition(state_); }
  void learn(const Transition& made) override { kernel_.learn(state_, made); }
  std::span<const double> gap() const override { return kernel_.gap(); }
  Tuning tuning() const override {
    const Chain& chain = state_.chain;
    const std::span<const double> variances = chain.metric.variances();
    return {chain.step_size,
            chain.overshoots,
            {variances.begin(), variances.end()},
            chain.metric.axes()};
  }

 private:
  // Warm-up learns from the saved transitions as it did from the real ones, so nothing of its own
  // state is saved. If it has come to learn otherwise, the chain goes on from where they part.
  void replay_warmup(const ChainLog& saved, Evaluator& evaluator) {
    const std::size_t dimension = state_.chain.point.position.size();
    std::span<const double> positions = saved.warmup_positions;
    for (const auto& [made, random_words] : saved.warmup) {
      if (made.stats.step_size != state_.chain.step_size) return;
      Point point(positions.first(dimension), evaluator);
      if (!equal_but_for_rounding(point.log_density, made.stats.lp)) return;
      positions = positions.subspan(dimension);
      swap(state_.chain.point, point);
      state_.chain.random.seek(random_words);
      kernel_.learn(state_, made);
    }
  }

  NutsKernel kernel_;
  NutsState state_;
};

}  // namespace

std::unique_ptr<Stepper> local_stepper(const Target& target, Evaluator& evaluator,
                                       const NutsOptions& options, int chain,
                                       std::span<const double> start, const ChainLog& saved) {
  return std::make_unique<LocalStepper>(target, evaluator, options, chain, start, saved);
}

int threads_of_chain(const NutsOptions& options, int chain, int hosts) {
  const int threads = detail::threads_or_processors(options.threads);
  const int neighbours = chains_of_host(options.chains, chain % hosts, hosts);
  return std::max(1, threads / neighbours + (chain / hosts < threads % neighbours ? 1 : 0));
}

}  // namespace tracery::mcmc
