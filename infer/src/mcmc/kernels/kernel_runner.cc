#include "mcmc/kernels/kernel_runner.h"

#include <algorithm>
#include <cmath>

#include "core/origin.h"
#include "mcmc/starting_point.h"

namespace tracery::mcmc {

DrawStats KernelRunner::step(Chain& chain) {
  chain_ = &chain;
  is_acceptable_ = false;
  worst_fall_ = 0;
  DrawStats stats = kernel_.step(*this);
  if (!(stats.accept_stat >= 0 && stats.accept_stat <= 1)) {
    throw Error(detail::text("the kernel '", kernel_.name(), "' gave an accept_stat of ",
                             stats.accept_stat, ", but it must be from 0 to 1"));
  }
  stats.lp = chain.point.log_density;
  stats.step_size = chain.step_size;
  return stats;
}

double KernelRunner::evaluate() {
  proposal_.evaluate(evaluator_);
  is_acceptable_ = is_finite(proposal_);
  const double found = is_acceptable_ ? proposal_.log_density : -HUGE_VAL;
  worst_fall_ = std::max(worst_fall_, chain_->point.log_density - found);
  return found;
}

void KernelRunner::accept() {
  if (!std::exchange(is_acceptable_, false)) {
    throw Error("the kernel '" + kernel_.name() +
                "' accepted a proposal that it had not evaluated, or that has no finite density");
  }
  swap(chain_->point, proposal_);
}

}  // namespace tracery::mcmc
