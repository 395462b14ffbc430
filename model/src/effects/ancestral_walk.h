// Goes through a model's effects, each after all that its view depends on. A change of each effect
// that is one to one given its view is then one to one for the whole position.
#pragma once

#include <functional>
#include <vector>

#include "effects/affine_view.h"

namespace tracery::detail::inline model {

// Takes an effect's place in the list, its view and its arrays. Gives its value, and then any other
// results. In a series, all are those of one step.
using Visit = std::function<Leaves(std::size_t effect, const AffineView& view, Arrays arrays)>;

struct Ancestry {
  std::vector<Effect> effects;  // whose views can be computed in that order, as far as they can
  Flags is_free;                // by latent: it is no effect, and no view depends on it
};

Ancestry in_ancestral_order(const Closure& density, std::vector<Effect> effects);

// Stages the walk, for effects from the function above. `latents` has a value for each latent that
// is no effect, and `arrays` has each effect's. Returns each effect's results.
std::vector<Leaves> walk_effects(const Closure& density, const std::vector<Effect>& effects,
                                 Arrays latents, const std::vector<Leaves>& arrays,
                                 const Visit& visit);

}  // namespace tracery::detail::inline model
