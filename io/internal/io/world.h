// All that Tracery asks of MPI. Without it, or outside mpirun, the world is one rank.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/support/error.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "infer/stepper.h"

namespace tracery::detail::inline io {

// An error that every rank knows of, so that none is left waiting.
class SharedError : public Error {
 public:
  using Error::Error;
};

namespace world {

int rank();
int size();  // throws if a launcher has started several ranks that cannot join

// What `rank` and `size` were before any split.
struct Place {
  int rank = 0;
  int size = 1;
};
Place place_in_launch();

// `threads` itself or, for 0, this rank's share of its machine's processors.
int threads(int threads);

// Every rank must call these, from one thread at a time.
void split(int group);  // from then on, the world is the ranks that gave the same number
std::vector<std::string> gather_everywhere(const std::string& bytes);
void broadcast(std::span<double> numbers);
void sum_at_first(std::span<double> numbers);

// Any thread may call these. They sleep while they wait, and `send` waits for the receiver.
void send(int to, int channel, const std::string& bytes);
std::string receive(int from, int channel);

// Ends all ranks at once.
[[noreturn]] void abort(int status);

// Every rank must call it. If the work throws on any, it throws the first such message on all.
void together(const std::function<void()>& work);

}  // namespace world

// Chains on other ranks only make transitions, and stream them to rank 0, which stores, writes,
// saves and stops them as it does its own.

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

}  // namespace tracery::detail::inline io
