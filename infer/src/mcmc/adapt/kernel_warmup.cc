#include "mcmc/adapt/kernel_warmup.h"

#include <algorithm>
#include <cmath>

#include "mcmc/adapt/step_size_search.h"

namespace tracery::mcmc {
namespace {

// One Metropolis test says little about the mean acceptance, so it takes a few hundred to tune it.
int settling_length(int warmup) {
  constexpr int shortest_schedule = 150;
  return std::max(0, warmup - shortest_schedule) / 3;
}

}  // namespace

KernelWarmup::KernelWarmup(const NutsOptions& options, const Chain& chain)
    : warmup_(options.warmup),
      settling_begin_(warmup_ - settling_length(warmup_)),
      target_accept_(options.kernel->target_accept().value_or(options.target_accept)),
      schedule_(settling_begin_),
      averaging_(chain.step_size, target_accept_),
      tuner_(chain.step_size, target_accept_),
      window_(chain.point.position.size()) {}

void KernelWarmup::learn(std::int64_t transition, const Transition& made, Chain& chain,
                         Evaluator& evaluator) {
  if (transition >= settling_begin_) {
    chain.step_size = tuner_.update(made.stats.accept_stat);
    if (transition + 1 == warmup_) chain.step_size = tuner_.settled_step_size();
    return;
  }
  chain.step_size = averaging_.update(made.stats.accept_stat);
  if (schedule_.is_in_window(transition)) window_.add(chain.point, is_unhindered(made));
  if (schedule_.ends_window(transition)) close_window(chain, evaluator);
  if (transition + 1 == settling_begin_) {
    chain.step_size = averaging_.settled_step_size();
    tuner_.restart(chain.step_size);
  }
}

// Draws that mix slowly spread less than the posterior, whose variance is at least the estimate
// from their gradients.
void KernelWarmup::close_window(Chain& chain, Evaluator& evaluator) {
  std::vector<double> variances = window_.variances(chain.metric.variances());
  for (std::size_t i = 0; i < variances.size(); ++i) {
    if (std::isnormal(window_.spread(i))) variances[i] = std::max(variances[i], window_.spread(i));
  }
  chain.metric = Metric(variances);
  window_ = FisherWindow(variances.size());
  search_step_size(evaluator, chain);
  averaging_ = DualAveraging(chain.step_size, target_accept_);
}

}  // namespace tracery::mcmc
