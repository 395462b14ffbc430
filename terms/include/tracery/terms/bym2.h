#pragma once

#include <tracery/distributions/spatial.h>

#include <string>

#pragma GCC visibility push(default)
namespace tracery {

// An effect for each area with the standard deviation `scale`, of whose variance the share
// `spatial_share` is like that of the neighbours, and the rest is independent (Riebler et al.,
// 2016). Its latents are NAME_spatial, which is ICAR::scaled, and NAME_local, which is standard
// normal.
Array bym2(const std::string& name, const Adjacency& map, const Operand& scale,
           const Operand& spatial_share);

}  // namespace tracery
#pragma GCC visibility pop
