// Markov transitions that take the place of NUTS's: two that come with Tracery, and your own.
#pragma once

#include <tracery/fit/fit.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

// A chain as a kernel sees it during one step. All vectors are unconstrained coordinates.
class ChainState {
 public:
  virtual std::span<const double> position() const = 0;
  virtual double log_density() const = 0;
  virtual std::span<const double> gradient() const = 0;

  // Warm-up tunes these: towards the acceptance, and the posterior's variances.
  virtual double step_size() const = 0;
  virtual std::span<const double> variances() const = 0;

  // The chain's own random numbers.
  virtual double uniform() = 0;  // strictly between 0 and 1
  virtual void fill_normal(std::span<double> draws) = 0;

  // Write a position here, and `evaluate` gives its log density and fills in its gradient. It gives
  // -infinity if either is not finite.
  virtual std::span<double> proposal() = 0;
  virtual double evaluate() = 0;
  virtual std::span<const double> proposal_gradient() const = 0;
  // Moves the chain to the proposal last evaluated. Ask for the vectors again afterwards.
  virtual void accept() = 0;

  // One more vector, for any use within the step.
  virtual std::span<double> scratch() = 0;

 protected:
  ~ChainState() = default;
};

// All chains share a kernel, at the same time, and it keeps nothing from one step to the next. That
// is what lets a run be resumed, and makes its draws the same on any number of threads.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // With any settings: a checkpoint resumes only under the same name.
  virtual std::string name() const = 0;
  // The mean accept_stat that warm-up aims at; by default the run's target_accept.
  virtual std::optional<double> target_accept() const { return std::nullopt; }
  // It must give an accept_stat from 0 to 1. The run fills in lp and step_size.
  virtual DrawStats step(ChainState& chain) const = 0;
};

struct HmcOptions {
  // In posterior standard deviations. Each trajectory takes a random share of it.
  double trajectory_length = 3;
  std::optional<int> steps{};  // a fixed number instead, whose size varies by up to a half
};

// Hamiltonian Monte Carlo with a Metropolis test at the end of each trajectory.
std::shared_ptr<const Kernel> hmc(const HmcOptions& options = {});

struct RandomWalkOptions {
  double target_accept = 0.234;
};

// Metropolis with normal proposals.
std::shared_ptr<const Kernel> random_walk(const RandomWalkOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
