// Does with a fit that was read what `tracery summary` would.
#pragma once

#include <tracery/fit/summary.h>
#include <tracery/fit/warnings.h>

#include "fuzz/fuzz.h"

namespace tracery::fuzz {

inline void use_fit(const Fit& fit) {
  const Summary summary = summarize(fit);
  warnings(fit, summary);
  for (const VariableSummary& variable : summary.variables) {
    if (!variable.elements.empty()) variable.element_name(std::ssize(variable.elements) - 1);
  }
}

}  // namespace tracery::fuzz
