// A saved program as a model again, so that whatever takes a model takes it too.
#pragma once

#include "exchange/whole_program.h"

namespace tracery::detail::inline exchange {

// To score and predict: the latents have no prior, and must come from a fit. Each observed site has
// the log density and the draw that the program computes for it.
void recorded_sites(const WholeProgram& program);

// To fit: each latent is its coordinates, and one factor has the whole density.
void coordinate_sites(const ModelProgram& program);

}  // namespace tracery::detail::inline exchange
