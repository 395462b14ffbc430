// The coordinates of an angle.
#pragma once

#include <tracery/distributions/bijections.h>
#include "distributions/latents.h"

namespace tracery::detail::inline distributions {

// The inverse of that gives the radius 1. This draws it from its own density.
Array with_drawn_radius(const Array& point, const Array& key);

// The interval of a circle, onto which the map is one to one. Other sets stay as they are.
Constraint cut_open(const Constraint& set);

// A flat density on an interval that is written as 2 pi long is that of an angle, so this gives
// the circle for it. Other sets stay as they are.
Constraint closed_if_full_turn(const Constraint& set);

}  // namespace tracery::detail::inline distributions
