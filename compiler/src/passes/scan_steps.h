// For the passes that stage a scan anew, in a loop of their own.
#pragma once

#include <functional>

#include "core/control.h"

namespace tracery::detail::inline compiler {

// The inputs of the body in a step of `loop`.
Leaves enter_scan(Loop& loop, const Call& scan);
// Ends the loop with the outputs of the body.
Leaves finish_scan(Loop& loop, const LoopLayout& layout, Arrays outputs);

// Both, with `apply` for each equation between them.
Leaves restage_steps(Loop& loop, const Call& scan, const Array& position,
                     const std::function<Leaves(const Equation&, const Call&)>& apply);

}  // namespace tracery::detail::inline compiler
