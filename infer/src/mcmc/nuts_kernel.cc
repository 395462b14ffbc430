#include "infer/src/mcmc/nuts_kernel.h"

#include <utility>

#include "infer/src/mcmc/adapt/step_size_search.h"
#include "infer/src/mcmc/starting_point.h"

namespace tracery::mcmc {

NutsKernel::NutsKernel(const Target& target, Evaluator& evaluator, const NutsOptions& options)
    : target_(target),
      evaluator_(evaluator),
      warmup_(options.warmup),
      target_accept_(options.target_accept),
      schedule_(options.warmup),
      tree_builder_(evaluator, target.dimension(), options.max_tree_depth) {}

NutsState NutsKernel::init(RandomStream random) {
  Point point = find_starting_point(target_, evaluator_, random);
  Metric metric(target_.dimension());
  const double step_size = search_step_size(evaluator_, point, metric, 1, random);
  return {.point = std::move(point),
          .random = random,
          .metric = std::move(metric),
          .step_size = step_size,
          .averaging = DualAveraging(step_size, target_accept_),
          .window = VarianceWindow(target_.dimension())};
}

Transition NutsKernel::step(NutsState& state) {
  const Transition made =
      tree_builder_.transition(state.point, state.metric, state.step_size, state.random);
  if (state.transitions < warmup_) adapt(state, made.stats.accept_stat);
  ++state.transitions;
  return made;
}

void NutsKernel::adapt(NutsState& state, double accept_stat) {
  state.step_size = state.averaging.update(accept_stat);
  if (schedule_.is_in_window(state.transitions)) state.window.add(state.point.position.span());
  if (schedule_.ends_window(state.transitions)) {
    state.window.close(state.metric);
    state.step_size =
        search_step_size(evaluator_, state.point, state.metric, state.step_size, state.random);
    state.averaging = DualAveraging(state.step_size, target_accept_);
  }
  if (state.transitions + 1 == warmup_) state.step_size = state.averaging.settled_step_size();
}

}  // namespace tracery::mcmc
