// Matches a call against the forms of a built-in, which library/builtin.h describes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "syntax/types.h"

namespace tracery::detail::inline stan {

struct Match {
  std::vector<StanType> parameters{};
  StanType result{};
  int promotions = 0;
};

// The form that takes these types with the fewest promotions.
std::optional<Match> match_forms(const std::string& forms, const std::vector<StanType>& given);

}  // namespace tracery::detail::inline stan
