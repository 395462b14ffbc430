// Sums discrete states out of a staged log density, by variable elimination.
#pragma once

#include <optional>
#include <string>

#include "core/program.h"

namespace tracery::detail::inline model {

// A discrete latent that is summed out. Each of its elements is a variable of its own.
struct EnumeratedSite {
  std::string name{};
  Location location{};
  Shape shape{};              // with an axis for each loop around it
  std::optional<int> time{};  // the axis of the innermost scan
  std::int64_t lowest = 0;
  std::int64_t states = 0;
  Array scale{};  // as the site has it

  Type type() const { return {DType::i64, shape}; }
};
using EnumeratedSites = std::span<const EnumeratedSite>;

struct Enumeration {
  std::vector<EnumeratedSite> sites;
  Closure terms;                   // from the sites' states to pointwise log densities
  std::vector<std::string> names;  // of the site that each term is of

  // The logarithm of the sum over all states.
  Array log_total() const;
  // One array for each site: a joint draw or, if the key has no value, the most probable states.
  Leaves states(const Array& key) const;
};

}  // namespace tracery::detail::inline model
