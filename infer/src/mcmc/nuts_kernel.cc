#include "infer/src/mcmc/nuts_kernel.h"

#include <utility>

#include "infer/src/mcmc/adapt/step_size_search.h"
#include "infer/src/mcmc/starting_point.h"

namespace tracery::mcmc {

NutsKernel::NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options)
    : target_(target),
      evaluator_(evaluator),
      options_(options),
      tree_builder_(evaluator, target.dimension()) {}

NutsState NutsKernel::init(RandomStream random) {
  Point point = find_starting_point(target_, evaluator_, random);
  NutsState state{.chain = {std::move(point), random, Metric(target_.dimension())}};
  Chain& chain = state.chain;
  if (options_.warmup > 0 && options_.adapt != Adapt::stan) {
    state.warmup.emplace<FisherWarmup>(options_, target_.gradient_cost(), chain, evaluator_);
    return state;
  }
  search_step_size(evaluator_, chain);
  if (options_.warmup > 0) state.warmup.emplace<StanWarmup>(options_, chain);
  return state;
}

Transition NutsKernel::step(NutsState& state) {
  Chain& chain = state.chain;
  auto* fisher = std::get_if<FisherWarmup>(&state.warmup);
  const int max_depth =
      fisher != nullptr ? fisher->max_depth(state.transitions) : options_.max_tree_depth;
  const Transition made =
      tree_builder_.transition(chain.point, chain.metric, chain.step_size, max_depth, chain.random);

  if (fisher != nullptr) {
    fisher->learn(state.transitions, made, chain, evaluator_);
  } else if (auto* stan = std::get_if<StanWarmup>(&state.warmup)) {
    stan->learn(state.transitions, made, chain, evaluator_);
  }
  if (++state.transitions == options_.warmup) state.warmup = std::monostate();
  return made;
}

}  // namespace tracery::mcmc
