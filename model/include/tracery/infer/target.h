// What a sampler sees of a model: a log density over a vector of unconstrained numbers.
#pragma once

#include <tracery/fit/variable.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// Evaluates a target with scratch memory of its own, so each chain needs one. Allocates nothing.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Returns the log density and fills in its gradient. Either may be non-finite, which rejects
  // the position. A fault in the model, such as a bad index, throws.
  virtual double log_density(std::span<const double> position, std::span<double> gradient) = 0;

  // Writes the target's variables at a position, one after another, each in row-major order.
  virtual void constrain(std::span<const double> position, std::span<double> values) = 0;

  // Likewise, with the random variables drawn from the seed; `constrain` gives those of seed 0.
  // Methods call this, with a new seed for each draw that they record, if the target `generates`.
  virtual void generate(std::span<const double> position, std::uint64_t /*seed*/,
                        std::span<double> values) {
    constrain(position, values);
  }

  // Allows it so many threads for a call, the caller's included. No result may depend on that.
  virtual void use_threads(int /*count*/) {}
};

class Target {
 public:
  virtual ~Target() = default;

  virtual std::size_t dimension() const = 0;
  virtual const std::vector<Variable>& variables() const = 0;
  virtual std::unique_ptr<Evaluator> evaluator() const = 0;

  // Whether its variables may be random at a given position, as those of a model that calls
  // prng_key() are. Such a target can be sampled even if its dimension is 0.
  virtual bool generates() const { return false; }

  // About how many arithmetic operations a gradient takes, where one in a vectorised loop counts
  // 1 and one outside it 4. Warm-up weighs the cost of a richer metric against it.
  virtual double gradient_cost() const { return 100 * static_cast<double>(dimension()); }

  // Whether local modes of no weight are to be expected. A chain then compares many random starts.
  virtual bool has_traps() const { return false; }

  // Says in words why the density or its gradient is not finite at a position.
  virtual std::string explain(std::span<const double> /*position*/) const {
    return "the log density or its gradient is not finite";
  }
};

}  // namespace tracery
#pragma GCC visibility pop
