#include "infer/src/mcmc/nuts_kernel.h"

#include <cmath>
#include <utility>

#include "infer/src/mcmc/adapt/step_size_search.h"
#include "infer/src/mcmc/starting_point.h"

namespace tracery::mcmc {
namespace {

constexpr int second_start_after = 35;  // transitions, which take most chains to a mode
constexpr int least_warmup_for_second_start = 10 * second_start_after;

// Roughly, the log of the probability near the chain's point. Counting the volume keeps the neck of
// a funnel from looking good.
double log_mass_near(const Chain& chain) {
  double log_mass = chain.point.log_density;
  for (const double variance : chain.metric.variances()) log_mass += std::log(variance) / 2;
  return log_mass;
}

}  // namespace

NutsKernel::NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options)
    : target_(target),
      evaluator_(evaluator),
      options_(options),
      tree_builder_(evaluator, target.dimension()),
      adapts_as_stan_(options.adapt == Adapt::stan || options.kernel) {
  if (options.kernel) other_kernel_.emplace(*options.kernel, evaluator, target.dimension());
}

NutsState NutsKernel::init(RandomStream random, std::span<const double> start) {
  Point point =
      start.empty() ? find_starting_point(target_, evaluator_, random) : Point(start, evaluator_);
  NutsState state{.chain = {std::move(point), random, Metric(target_.dimension())},
                  .has_given_start = !start.empty()};
  Chain& chain = state.chain;
  if (options_.warmup > 0 && !adapts_as_stan_) {
    state.warmup.emplace<FisherWarmup>(options_, target_.gradient_cost(), chain, evaluator_);
    return state;
  }
  search_step_size(evaluator_, chain);
  if (options_.warmup > 0) state.warmup.emplace<StanWarmup>(options_, chain);
  return state;
}

Transition NutsKernel::step(NutsState& state) {
  const Transition made = transition(state);
  learn(state, made);
  return made;
}

void NutsKernel::learn(NutsState& state, const Transition& made) {
  tune(state, made);
  if (state.transitions == second_start_after && !adapts_as_stan_ &&
      options_.warmup >= least_warmup_for_second_start && !state.has_given_start) {
    try_second_start(state);
  }
}

// Some starts lead to a local mode of no weight, which a chain never leaves. The margin is wide, so
// that modes which matter still hold different chains and show in R-hat.
void NutsKernel::try_second_start(NutsState& state) {
  NutsState second = init(state.chain.random);
  while (second.transitions < state.transitions) tune(second, transition(second));
  state.chain.random = second.chain.random;
  const double margin = 20 + static_cast<double>(target_.dimension());
  if (log_mass_near(second.chain) > log_mass_near(state.chain) + margin) state = std::move(second);
}

Transition NutsKernel::transition(NutsState& state) {
  Chain& chain = state.chain;
  if (other_kernel_) return {other_kernel_->step(chain)};
  const auto* fisher = std::get_if<FisherWarmup>(&state.warmup);
  const int max_depth =
      fisher != nullptr ? fisher->max_depth(state.transitions) : options_.max_tree_depth;
  return tree_builder_.transition(chain.point, chain.metric, chain.step_size,
                                  {max_depth, chain.overshoots}, chain.random);
}

void NutsKernel::tune(NutsState& state, const Transition& made) {
  Chain& chain = state.chain;
  if (auto* fisher = std::get_if<FisherWarmup>(&state.warmup)) {
    fisher->learn(state.transitions, made, chain, evaluator_);
  } else if (auto* stan = std::get_if<StanWarmup>(&state.warmup)) {
    stan->learn(state.transitions, made, chain, evaluator_);
  }
  if (++state.transitions == options_.warmup) state.warmup = std::monostate();
}

}  // namespace tracery::mcmc
