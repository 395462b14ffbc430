// --discrete, which adds the sites that were summed out to a command's results.
#pragma once

#include <tracery/infer/nuts.h>
#include <tracery/model/infer_discrete.h>

#include <optional>

#include "flags.h"
#include "program.h"

namespace tracery::cli {

inline Flag discrete_flag(std::optional<DiscreteOptions>& wanted) {
  return word_flag("--discrete", "HOW", "Add the enumerated sites: ", {"draw", "most-probable"}, "",
                   [&wanted](std::size_t choice) { wanted = {.most_probable = choice == 1}; });
}

inline void check_discrete(const std::optional<DiscreteOptions>& wanted, const Program& program) {
  if (wanted && program.saved)
    throw UsageError("--discrete: a saved program cannot give its discrete states");
}

inline Fit with_discrete(const std::optional<DiscreteOptions>& wanted,
                         const std::function<void()>& model, const Fit& fit, std::uint64_t seed,
                         const Coords& coords) {
  if (!wanted) return fit;
  return infer_discrete(model, fit, {wanted->most_probable, seed}).with_coords(coords);
}

}  // namespace tracery::cli
