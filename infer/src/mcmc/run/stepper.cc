#include "infer/stepper.h"

#include "mcmc/nuts_kernel.h"
#include "support/thread_pool.h"

namespace tracery::mcmc {
namespace {

class LocalStepper final : public Stepper {
 public:
  LocalStepper(const Target& target, Evaluator& evaluator, const NutsOptions& options, int chain,
               std::span<const double> start, const ChainLog& saved, const HandTuning& by_hand)
      : kernel_(target, evaluator, options),
        in_target_(target.dimension()),
        state_(saved.tuning ? after_warmup(saved, options, RandomStream(options.seed, chain))
                            : kernel_.init(RandomStream(options.seed, chain), start, by_hand)) {
    replay_warmup(saved);
  }

  std::int64_t transitions() const override { return state_.transitions; }
  Place place() override { return place_of(state_.chain.point); }
  Transition transition() override { return kernel_.transition(state_); }
  void learn(const Transition& made) override { kernel_.learn(state_, made); }
  std::span<const double> gap() override {
    kernel_.evaluator_for(state_.chain).to_target(kernel_.gap(), in_target_);
    return in_target_;
  }
  Tuning tuning() const override {
    const Chain& chain = state_.chain;
    const std::span<const double> variances = chain.metric.variances();
    return {chain.step_size,     {variances.begin(), variances.end()},
            chain.metric.axes(), chain.coordinates,
            chain.two_stage,     chain.trajectories};
  }

 private:
  Place place_of(const Point& point) {
    const Chain& chain = state_.chain;
    const std::span<const double> position = point.position.span();
    if (!chain.coordinates.are_changed())
      return {position, point.log_density, chain.random.words_used()};
    const double log_det = kernel_.evaluator_for(chain).to_target(position, in_target_);
    return {in_target_, point.log_density - log_det, chain.random.words_used(), position};
  }

  NutsState after_warmup(const ChainLog& saved, const NutsOptions& options, RandomStream random) {
    const Tuning& tuning = saved.tuning.value();
    random.seek(saved.random_words);
    Chain chain{Point(in_target_.size()),
                random,
                Metric(tuning.variances, tuning.axes),
                tuning.step_size,
                tuning.coordinates,
                tuning.two_stage,
                tuning.trajectories};
    const bool is_changed = chain.coordinates.are_changed();
    chain.point =
        Point(is_changed ? saved.changed_position : saved.position, kernel_.evaluator_for(chain));
    return {.transitions = options.warmup + saved.totals.transitions, .chain = std::move(chain)};
  }

  // Warm-up learns from the saved transitions as it did from the real ones, so nothing of its own
  // state is saved. If it has come to learn otherwise, the chain goes on from where they part.
  void replay_warmup(const ChainLog& saved) {
    Chain& chain = state_.chain;
    std::span<const double> positions = saved.warmup_positions;
    for (const auto& [made, random_words, is_changed] : saved.warmup) {
      if (made.stats.step_size != chain.step_size || is_changed != chain.coordinates.are_changed())
        return;
      Point point(positions.first(in_target_.size()), kernel_.evaluator_for(chain));
      if (!equal_but_for_rounding(place_of(point).log_density, made.stats.lp)) return;
      positions = positions.subspan(in_target_.size());
      swap(chain.point, point);
      chain.random.seek(random_words);
      kernel_.learn(state_, made);
    }
  }

  NutsKernel kernel_;
  std::vector<double> in_target_;
  NutsState state_;
};

// For a target without coordinates, whose draws differ only in what they generate.
class StillStepper final : public Stepper {
 public:
  StillStepper(const Target& target, Evaluator& evaluator, const NutsOptions& options,
               const ChainLog& saved)
      : log_density_(evaluator.log_density({}, {})),
        transitions_(saved.tuning ? options.warmup + saved.totals.transitions
                                  : std::ssize(saved.warmup)) {
    if (!std::isfinite(log_density_)) throw Error("nuts: " + target.explain({}));
  }

  std::int64_t transitions() const override { return transitions_; }
  Place place() override { return {.log_density = log_density_}; }
  Transition transition() override {
    return {{.lp = log_density_, .accept_stat = 1, .step_size = 1, .energy = 0 - log_density_}};
  }
  void learn(const Transition& /*made*/) override { ++transitions_; }
  Tuning tuning() const override { return {.step_size = 1}; }

 private:
  double log_density_;
  std::int64_t transitions_;
};

}  // namespace

bool coordinates_hold(const Target& target, const NutsOptions& options, const ChainLog& saved) {
  const Coordinates& coordinates = saved.tuning.value().coordinates;
  if (!coordinates.are_changed()) return true;
  const Effects* effects = NutsKernel::effects_for(target, options);
  if (coordinates.centring.elements() > 0 &&
      (effects == nullptr || !effects->layout().admits(coordinates.centring)))
    return false;
  const std::unique_ptr<Evaluator> own = target.evaluator();
  ChangedEvaluator evaluator(*own, target.dimension(), effects);
  evaluator.use(coordinates);
  std::vector<double> position(target.dimension());
  evaluator.to_target(saved.changed_position, position);
  return std::ranges::equal(position, saved.position, [](double now, double before) {
    return std::abs(now - before) <= 1e-6 * (1 + std::abs(before));
  });
}

void prepare_chains(const Target& target, const NutsOptions& options) {
  if (target.dimension() > 0) NutsKernel::effects_for(target, options);
}

std::unique_ptr<Stepper> local_stepper(const Target& target, Evaluator& evaluator,
                                       const NutsOptions& options, int chain,
                                       std::span<const double> start, const ChainLog& saved,
                                       const HandTuning& by_hand) {
  if (target.dimension() == 0)
    return std::make_unique<StillStepper>(target, evaluator, options, saved);
  return std::make_unique<LocalStepper>(target, evaluator, options, chain, start, saved, by_hand);
}

int threads_of_chain(const NutsOptions& options, int chain, int hosts) {
  const int threads = detail::threads_or_processors(options.threads);
  const int neighbours = chains_of_host(options.chains, chain % hosts, hosts);
  return std::max(1, threads / neighbours + (chain / hosts < threads % neighbours ? 1 : 0));
}

}  // namespace tracery::mcmc
