// From the origins of a listing's lines to the user's source.
#pragma once

#include <span>

#include "compiler/listing.h"
#include "core/origin.h"

namespace tracery::detail::inline compiler {

// Fills in the frames, the stacks and each line's stack. There is an origin for each line.
void add_sources(Listing& listing, std::span<const Origin> origins);

// "model.cc:12" for each frame, without the folders that all files share.
std::vector<std::string> short_positions(const std::vector<SourceFrame>& frames);

}  // namespace tracery::detail::inline compiler
