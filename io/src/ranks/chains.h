// Chains on other ranks. Those only make transitions, and stream them to rank 0, which stores,
// writes, saves and stops them as it does its own.
#pragma once

#include <tracery/infer/nuts.h>

#include "infer/src/mcmc/run/stepper.h"

namespace tracery::detail {

// On rank 0. The other ranks serve for as long as it lives.
class RankHosts final : public mcmc::Hosts {
 public:
  RankHosts() = default;
  ~RankHosts();

  int count() const override;
  std::unique_ptr<mcmc::Stepper> open(int chain, std::span<const double> start,
                                      const mcmc::ChainLog& saved) override;
};

// Every rank must call it. Throws on all unless they have the model, the data and the settings of
// rank 0.
void require_same_run(const Target& target, const NutsOptions& options);

// On the other ranks.
void serve_chains(const Target& target, const NutsOptions& options);

}  // namespace tracery::detail
