// A built-in distribution: how Stan's arguments make one of Tracery's.
#pragma once

#include "library/builtin.h"

namespace tracery::detail::inline stan {

struct Law {
  using Arrays = std::span<const Array>;
  enum class Has : std::uint8_t { density, draws, tails };  // each with those before it

  std::string name;
  // As in Builtin::forms, for the variate and then the parameters.
  std::string arguments;
  // From the variate and the parameters, which broadcast. A draw has zeros as its variate.
  std::function<Distribution(Arrays)> make;
  // For a variate that Tracery spells in another way. The density then cannot be a site.
  Array (*convert)(const Array&) = nullptr;
  Has has = Has::tails;

  // With a last batch axis for the entries of vectorised arguments, if there are any.
  std::vector<Array> aligned(std::span<const Value> values) const;
  bool is_vectorised(std::span<const Value> values) const;
  // Of each entry. It is NaN, which rejects the draw, where a parameter is not valid.
  Array log_density(std::span<const Value> values) const;
};

const std::vector<Law>& laws();

// Those that are not one of Tracery's distributions as they stand.
void add_other_densities(Library& table);

}  // namespace tracery::detail::inline stan
