#include "mcmc/adapt/stan_warmup.h"

#include "mcmc/adapt/step_size_search.h"

namespace tracery::mcmc {

StanWarmup::StanWarmup(const NutsOptions& options, const Chain& chain, const HandTuning& by_hand)
    : warmup_(options.warmup),
      target_accept_(options.target_accept),
      constants_(by_hand.averaging),
      schedule_(options.warmup, by_hand.windows),
      averaging_(chain.step_size, target_accept_, constants_),
      window_(chain.point.position.size()) {}

void StanWarmup::learn(std::int64_t transition, const Transition& made, Chain& chain,
                       Evaluator& evaluator) {
  chain.step_size = averaging_.update(made.stats.accept_stat);
  if (schedule_.is_in_window(transition)) window_.add(chain.point.position.span());
  if (schedule_.ends_window(transition)) {
    window_.close(chain.metric);
    search_step_size(evaluator, chain);
    averaging_ = DualAveraging(chain.step_size, target_accept_, constants_);
  }
  if (transition + 1 == warmup_) chain.step_size = averaging_.settled_step_size();
}

}  // namespace tracery::mcmc
