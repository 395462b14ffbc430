// The derivative of a scan that solves a differential equation from time to time, in one pass.
//
// The usual way back solves each interval a second time, with a direction for every element of the
// state as well. This carries the sensitivities to the scan's own operands along the way forward.
#pragma once

#include <span>

#include "transforms/reverse.h"

namespace tracery::detail::inline core {

// Whether the scan has such a body, and no more active numbers than one interval would have.
bool is_trajectory(const Attributes& scan, const Flags& active);
// The equations of that kind in a scan without carries, such as one over subjects.
std::vector<const Equation*> trajectories_in(const Attributes& scan, const Flags& active);

// The scan's results, and then the sensitivities of each, with an axis of directions in front.
Leaves record_trajectory(const Call& scan, const Flags& active);

void pull_back_trajectory(const Call& scan, Arrays recorded, std::span<const Cotangent> cotangents,
                          Adjoints& into);

}  // namespace tracery::detail::inline core
