// The kernels that come with Tracery. They use nothing that a user's cannot.
#include <tracery/infer/kernel.h>

#include <algorithm>
#include <cmath>

#include "mcmc/trajectory/tree_builder.h"
#include "option_checks.h"

namespace tracery {
namespace {

using detail::text;

// Returns the probability of the move.
double accept_or_stay(ChainState& chain, double log_ratio) {
  const double probability = std::isnan(log_ratio) ? 0 : std::exp(std::min(log_ratio, 0.0));
  if (chain.uniform() < probability) chain.accept();
  return probability;
}

class Hmc final : public Kernel {
 public:
  explicit Hmc(const HmcOptions& options) : options_(options) {}

  std::string name() const override {
    return options_.steps ? text("hmc of ", *options_.steps, " steps")
                          : text("hmc of length ", options_.trajectory_length);
  }

  DrawStats step(ChainState& chain) const override {
    const std::span<const double> variances = chain.variances();
    const std::span<double> position = chain.proposal();
    const std::span<double> momentum = chain.scratch();  // in units of each coordinate's scale
    const auto energy_at = [&](double log_density) {
      double twice_kinetic = 0;
      for (const double p : momentum) twice_kinetic += p * p;
      return twice_kinetic / 2 - log_density;
    };
    const auto push = [&](std::span<const double> gradient, double time) {
      for (std::size_t i = 0; i < momentum.size(); ++i) {
        momentum[i] += time * std::sqrt(variances[i]) * gradient[i];
      }
    };

    std::ranges::copy(chain.position(), position.begin());
    chain.fill_normal(momentum);
    const double first_energy = energy_at(chain.log_density());
    // A fixed length could bring every trajectory back to where it began.
    const int steps = options_.steps ? *options_.steps : count_steps(chain);
    const double size = chain.step_size() * (options_.steps ? 0.5 + chain.uniform() : 1);
    DrawStats stats;
    double log_density = 0;
    push(chain.gradient(), size / 2);
    while (stats.leapfrog_steps < steps && std::isfinite(log_density)) {
      for (std::size_t i = 0; i < position.size(); ++i) {
        position[i] += size * std::sqrt(variances[i]) * momentum[i];
      }
      log_density = chain.evaluate();
      push(chain.proposal_gradient(), ++stats.leapfrog_steps < steps ? size : size / 2);
    }
    const double energy = energy_at(log_density);
    stats.divergent = !(energy - first_energy < mcmc::TreeBuilder::max_energy_error);
    stats.accept_stat = accept_or_stay(chain, first_energy - energy);
    stats.energy = chain.log_density() == log_density ? energy : first_energy;
    return stats;
  }

 private:
  int count_steps(ChainState& chain) const {
    constexpr double most_steps = 1024;
    const double longest = std::min(options_.trajectory_length / chain.step_size(), most_steps);
    return 1 + static_cast<int>(chain.uniform() * longest);
  }

  HmcOptions options_;
};

class RandomWalk final : public Kernel {
 public:
  explicit RandomWalk(const RandomWalkOptions& options) : options_(options) {}

  std::string name() const override {
    return text("random walk accepting ", options_.target_accept);
  }
  std::optional<double> target_accept() const override { return options_.target_accept; }

  DrawStats step(ChainState& chain) const override {
    const std::span<const double> from = chain.position();
    const std::span<const double> variances = chain.variances();
    const std::span<double> to = chain.proposal();
    const double size = chain.step_size();
    chain.fill_normal(to);
    for (std::size_t i = 0; i < to.size(); ++i)
      to[i] = from[i] + size * std::sqrt(variances[i]) * to[i];
    return {.accept_stat = accept_or_stay(chain, chain.evaluate() - chain.log_density())};
  }

 private:
  RandomWalkOptions options_;
};

}  // namespace

std::shared_ptr<const Kernel> hmc(const HmcOptions& options) {
  const detail::OptionCheck require{"hmc"};
  require(options.trajectory_length > 0, "trajectory_length", "above 0", options.trajectory_length);
  if (options.steps) require.at_least(1, "steps", *options.steps);
  return std::make_shared<Hmc>(options);
}

std::shared_ptr<const Kernel> random_walk(const RandomWalkOptions& options) {
  detail::OptionCheck{"random_walk"}(options.target_accept > 0 && options.target_accept < 1,
                                     "target_accept", "above 0 and below 1", options.target_accept);
  return std::make_shared<RandomWalk>(options);
}

}  // namespace tracery
