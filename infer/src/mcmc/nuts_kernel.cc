#include "mcmc/nuts_kernel.h"

#include <algorithm>
#include <utility>

#include "mcmc/adapt/climb.h"
#include "mcmc/adapt/given_metric.h"
#include "mcmc/adapt/other_starts.h"
#include "mcmc/adapt/step_size_search.h"
#include "mcmc/starting_point.h"

namespace tracery::mcmc {
namespace {

constexpr int least_warmup_for_climb = 20;
// A climb over twenty decades takes a few hundred. These bound one that makes little headway.
constexpr int climb_gradients_per_transition = 10;
constexpr int longest_warmup_for_climb = 200;

// Adds one more trajectory to a transition. Its acceptance is left as a sum.
void add_trajectory(Transition& made, const Transition& next) {
  const DrawStats before = std::exchange(made.stats, next.stats);
  made.stats.accept_stat += before.accept_stat;
  made.stats.tree_depth = std::max(before.tree_depth, next.stats.tree_depth);
  made.stats.leapfrog_steps += before.leapfrog_steps;
  made.stats.divergent = before.divergent || next.stats.divergent;
  made.depth_limited = made.depth_limited || next.depth_limited;
  made.worst_energy_error = std::max(made.worst_energy_error, next.worst_energy_error);
  made.met_gap = made.met_gap || next.met_gap;
}

}  // namespace

const Effects* NutsKernel::effects_for(const Target& target, const NutsOptions& options) {
  const bool may_centre = options.auto_geometry && options.warmup > 0 && !options.kernel &&
                          options.adapt != Adapt::stan;
  return may_centre ? effects_of(target) : nullptr;
}

ChangedEvaluator& NutsKernel::evaluator_for(const Chain& chain) {
  evaluator_.use(chain.coordinates);
  return evaluator_;
}

NutsKernel::NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options)
    : target_(target),
      evaluator_(evaluator, target.dimension(), effects_for(target, options)),
      options_(options),
      tree_builder_(evaluator_, target.dimension()) {
  if (options.kernel) other_kernel_.emplace(*options.kernel, evaluator, target.dimension());
}

NutsState NutsKernel::init(RandomStream random, std::span<const double> start,
                           const HandTuning& by_hand) {
  Evaluator& evaluator = evaluator_.own();
  Point point =
      start.empty() ? find_starting_point(target_, evaluator, random) : Point(start, evaluator);
  NutsState state{.chain = {std::move(point), random, Metric(target_.dimension())}};
  Chain& chain = state.chain;
  const bool adapts = options_.warmup > 0 && by_hand.adapts;
  if (adapts && options_.warmup >= least_warmup_for_climb) {
    const int gradients =
        climb_gradients_per_transition * std::min(options_.warmup, longest_warmup_for_climb);
    climb_to_bulk(evaluator, chain, gradients);
    if (start.empty()) try_other_starts(target_, evaluator, chain, gradients);
  }
  if (by_hand.inverse_metric.has_value())
    chain.metric = given_metric(by_hand.inverse_metric, target_.dimension());
  chain.step_size = by_hand.step_size.value_or(chain.step_size);
  if (adapts || !by_hand.step_size) search_step_size(evaluator, chain);
  if (!adapts) return state;
  if (options_.kernel) {
    state.warmup.emplace<KernelWarmup>(options_, chain);
  } else if (options_.adapt == Adapt::stan) {
    state.warmup.emplace<StanWarmup>(options_, chain, by_hand);
  } else {
    state.warmup.emplace<FisherWarmup>(options_, target_.gradient_cost(), chain);
  }
  return state;
}

Transition NutsKernel::transition(NutsState& state) {
  Chain& chain = state.chain;
  if (other_kernel_) {
    const DrawStats stats = other_kernel_->step(chain);
    return {.stats = stats, .worst_energy_error = other_kernel_->worst_fall()};
  }
  const auto* fisher = std::get_if<FisherWarmup>(&state.warmup);
  const int max_depth =
      fisher != nullptr ? fisher->max_depth(state.transitions) : options_.max_tree_depth;
  evaluator_.use(chain.coordinates);
  const auto trajectory = [&] {
    return tree_builder_.transition(chain.point, chain.metric, chain.step_size,
                                    {max_depth, chain.two_stage, options_.auto_geometry},
                                    chain.random);
  };
  Transition made = trajectory();
  for (int k = 1; k < chain.trajectories; ++k) add_trajectory(made, trajectory());
  made.stats.accept_stat /= chain.trajectories;
  return made;
}

void NutsKernel::learn(NutsState& state, const Transition& made) {
  Chain& chain = state.chain;
  evaluator_.use(chain.coordinates);
  if (auto* fisher = std::get_if<FisherWarmup>(&state.warmup)) {
    fisher->learn(state.transitions, made, chain, evaluator_);
  } else if (auto* stan = std::get_if<StanWarmup>(&state.warmup)) {
    stan->learn(state.transitions, made, chain, evaluator_);
  } else if (auto* other = std::get_if<KernelWarmup>(&state.warmup)) {
    other->learn(state.transitions, made, chain, evaluator_);
  }
  if (++state.transitions == options_.warmup) state.warmup = std::monostate();
}

}  // namespace tracery::mcmc
