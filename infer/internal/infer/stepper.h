// What makes a chain's transitions: this process, or another one.
#pragma once

#include <memory>

#include <tracery/infer/target.h>
#include "infer/hand_tuning.h"
#include "infer/journal.h"

namespace tracery {
struct NutsOptions;
}

namespace tracery::mcmc {

// Where a chain stands. The positions are valid until its next transition.
struct Place {
  std::span<const double> position{};
  double log_density = 0;  // the target's
  std::uint64_t random_words = 0;
  std::span<const double> changed_position{};  // in the chain's coordinates, if those are changed
};

class Stepper {
 public:
  virtual ~Stepper() = default;

  // That have been learnt from, warm-up included.
  virtual std::int64_t transitions() const = 0;
  virtual Place place() = 0;
  // A step is one and then the other.
  virtual Transition transition() = 0;
  virtual void learn(const Transition& made) = 0;
  // Where the latest transition that met a gap did so, if that is known here.
  virtual std::span<const double> gap() { return {}; }
  // Once warm-up is over.
  virtual Tuning tuning() const = 0;
};

// Goes on from what is `saved`, or else begins at `start`, or else at random. The target, the
// evaluator and the options must outlive it.
std::unique_ptr<Stepper> local_stepper(const Target& target, Evaluator& evaluator,
                                       const NutsOptions& options, int chain,
                                       std::span<const double> start, const ChainLog& saved,
                                       const HandTuning& by_hand = {});

// Of a chain that is past its warm-up: whether its coordinates fit the target, and lead from its
// changed position to its position.
bool coordinates_hold(const Target& target, const NutsOptions& options, const ChainLog& saved);

// Compiles what the chains will need beside the target, so that their clocks need not count it.
void prepare_chains(const Target& target, const NutsOptions& options);

// The processes that share a run's chains. Chain c is on host c % count, and this one is host 0.
class Hosts {
 public:
  virtual int count() const = 0;
  // For a chain of another host.
  virtual std::unique_ptr<Stepper> open(int chain, std::span<const double> start,
                                        const ChainLog& saved) = 0;

 protected:
  ~Hosts() = default;
};

inline int chains_of_host(int chains, int host, int hosts) {
  return (chains - 1 - host) / hosts + 1;
}

// The threads that are left for a chain's gradients when each chain of its host has one.
int threads_of_chain(const NutsOptions& options, int chain, int hosts);

}  // namespace tracery::mcmc
