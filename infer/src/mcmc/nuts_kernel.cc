#include "mcmc/nuts_kernel.h"

#include <algorithm>
#include <utility>

#include "mcmc/adapt/climb.h"
#include "mcmc/adapt/second_start.h"
#include "mcmc/adapt/step_size_search.h"
#include "mcmc/starting_point.h"

namespace tracery::mcmc {
namespace {

constexpr int least_warmup_for_climb = 20;
// A climb over twenty decades takes a few hundred. These bound one that makes little headway.
constexpr int climb_gradients_per_transition = 10;
constexpr int longest_warmup_for_climb = 200;

}  // namespace

NutsKernel::NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options)
    : target_(target),
      evaluator_(evaluator),
      options_(options),
      tree_builder_(evaluator, target.dimension()) {
  if (options.kernel) other_kernel_.emplace(*options.kernel, evaluator, target.dimension());
}

NutsState NutsKernel::init(RandomStream random, std::span<const double> start) {
  Point point =
      start.empty() ? find_starting_point(target_, evaluator_, random) : Point(start, evaluator_);
  NutsState state{.chain = {std::move(point), random, Metric(target_.dimension())}};
  Chain& chain = state.chain;
  if (options_.warmup >= least_warmup_for_climb) {
    const int gradients =
        climb_gradients_per_transition * std::min(options_.warmup, longest_warmup_for_climb);
    climb_to_bulk(evaluator_, chain, gradients);
    if (start.empty()) try_second_start(target_, evaluator_, chain, gradients);
  }
  search_step_size(evaluator_, chain);
  if (options_.warmup == 0) return state;
  if (options_.kernel) {
    state.warmup.emplace<KernelWarmup>(options_, chain);
  } else if (options_.adapt == Adapt::stan) {
    state.warmup.emplace<StanWarmup>(options_, chain);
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
  return tree_builder_.transition(chain.point, chain.metric, chain.step_size,
                                  {max_depth, chain.overshoots}, chain.random);
}

void NutsKernel::learn(NutsState& state, const Transition& made) {
  Chain& chain = state.chain;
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
