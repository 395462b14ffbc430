// Checks that the parts of a distribution agree with each other. Run it on a family of your own.
#pragma once

#include <tracery/distributions/distribution.h>

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

struct CheckOptions {
  std::int64_t seed = 0;
  std::int64_t draws = 8000;   // for each member of the batch; at least 1000
  double significance = 1e-7;  // about how often one statistical test fails by chance
  bool circular = false;       // the mean and variance are those of an angle
};

// Each line starts with its topic: parameters, draws, fit, constant, mean, variance, cdf, icdf,
// gradient or pytree.
struct CheckReport {
  std::vector<std::string> failures{};
  std::vector<std::string> skipped{};  // what the family lacks, or draws cannot decide

  bool passed() const { return failures.empty(); }
};

std::ostream& operator<<(std::ostream& out, const CheckReport& report);

// Tests, for every member of the batch, that draws lie in the support and follow log_prob, which
// must be normalised; that moments, cdf, log_sf and icdf agree with both; that gradients match
// finite differences; and that flattening and vmap change nothing. Parameters must be concrete.
[[nodiscard]] CheckReport check_distribution(const Distribution& distribution,
                                             const CheckOptions& options = {});

}  // namespace tracery
#pragma GCC visibility pop
