// Checks a program's names and types, and rewrites it into the few forms that are run.
#pragma once

#include "syntax/tree.h"

namespace tracery::detail::inline stan {

void check(Tree& tree);

// Replaces each break, continue and return with flags, which guard the statements that it skips.
// They get slots from `slots` on. `function` is null outside functions.
void replace_exits(Stmt& stmt, Function* function, int& slots);

// Fills in the usage of each loop.
void find_usage(Stmt& stmt);

}  // namespace tracery::detail::inline stan
