// Lends a chain to a Kernel for a step.
#pragma once

#include <tracery/infer/kernel.h>

#include "mcmc/chain.h"

namespace tracery::mcmc {

// Holds scratch memory only.
class KernelRunner final : private ChainState {
 public:
  KernelRunner(const Kernel& kernel, Evaluator& evaluator, std::size_t dimension)
      : kernel_(kernel), evaluator_(evaluator), proposal_(dimension), scratch_(dimension) {}

  DrawStats step(Chain& chain);
  // How far below the chain's point the worst proposal of the last step was, in log density.
  double worst_fall() const { return worst_fall_; }

 private:
  std::span<const double> position() const override { return chain_->point.position.span(); }
  double log_density() const override { return chain_->point.log_density; }
  std::span<const double> gradient() const override { return chain_->point.gradient.span(); }
  double step_size() const override { return chain_->step_size; }
  std::span<const double> variances() const override { return chain_->metric.variances(); }
  double uniform() override { return chain_->random.uniform(); }
  void fill_normal(std::span<double> draws) override { chain_->random.fill_normal(draws); }
  std::span<double> proposal() override { return proposal_.position.span(); }
  double evaluate() override;
  std::span<const double> proposal_gradient() const override { return proposal_.gradient.span(); }
  void accept() override;
  std::span<double> scratch() override { return scratch_.span(); }

  const Kernel& kernel_;
  Evaluator& evaluator_;
  Chain* chain_ = nullptr;
  Point proposal_;
  bool is_acceptable_ = false;
  double worst_fall_ = 0;
  Vector scratch_;
};

}  // namespace tracery::mcmc
