// The parameters as latent sites, and which of the program's statements are their priors.
#pragma once

#include "run/interpreter.h"

namespace tracery::detail::inline stan {

struct Latent {
  Domain domain;
  Location location;
  Array value;           // an input of the stage
  Distribution prior{};  // none for a flat one
};

// Whether the parameter's site can have this as its prior, in the place of the statement. It must
// be the density of the whole parameter, and keep its mass when it is cut down to the domain.
bool can_be_prior(const Latent& latent, const Array& variate, const Distribution& density);

// An order in which each comes after those that its domain and prior depend on. Where priors depend
// on each other in a circle, some are taken away. `inputs` are all that the stage has.
std::vector<std::size_t> order_by_priors(std::vector<Latent>& latents, Arrays inputs);

// With Stan's coordinates, in Stan's order. Its density is the prior's, not scaled up for the
// domain.
Distribution distribution_of(const Latent& latent);

}  // namespace tracery::detail::inline stan
