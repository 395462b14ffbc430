// Which values of a program depend on which, looking through control flow.
#pragma once

#include "core/src/primitive.h"

namespace tracery::detail {

// For each value, whether a target needs it. The search stops at values flagged in `given`.
Flags needed_values(const Program& program, std::span<const ValueId> targets,
                    const Flags& given = {});
Flags needed_inputs(const Program& program, const Flags& wanted_outputs);

// For each value, whether it depends on a marked input.
Flags dependent_values(const Program& program, const Flags& marked_inputs, Dependence dependence);
Flags dependent_outputs(const Program& program, const Flags& marked_inputs, Dependence dependence);

bool any_of(const Flags& flags);
Flags having_values(Arrays arrays);
std::vector<ValueId> selected(const std::vector<ValueId>& ids, const Flags& flags);

}  // namespace tracery::detail
