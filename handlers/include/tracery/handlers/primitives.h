// The statements of a model.
#pragma once

#include <tracery/handlers/site.h>

#include <optional>
#include <string>

#pragma GCC visibility push(default)
namespace tracery {

struct SampleOptions {
  Array obs{};
  // Where it is false, `obs` is missing and the entry is a latent. The sites are then
  // NAME_observed, NAME_unobserved and the deterministic NAME, which joins them.
  Array obs_mask{};
  // For a discrete latent with finitely many values: inference sums it out.
  bool enumerate = false;
};

// A random variable: observed, given by a handler, or drawn.
Array sample(std::string name, const Distribution& distribution, const SampleOptions& options = {},
             Location where = Location::current());

// A quantity to optimise. It is `init` unless a handler gives it a value, and is one value even
// inside a loop.
Array param(std::string name, const Operand& init,
            const Constraint& constraint = constraints::real);

// Records a derived value.
Array deterministic(std::string name, const Operand& value);

// Records a summary of the data, such as a mean to centre by. While the model predicts from a fit,
// it gives the value that was fitted, and not that of the new data.
Array remembered(std::string name, const Operand& value);

// Adds all of its elements to the log density. In a plate it must have one for each member.
void factor(std::string name, const Operand& log_factor);

// A fresh random key from the nearest Seed.
Array prng_key(Location where = Location::current());

}  // namespace tracery
#pragma GCC visibility pop
