// What estimating an elpd and comparing several have in common.
#pragma once

#include <tracery/core/ops.h>
#include <tracery/fit/comparison.h>

#include <cmath>

namespace tracery::detail::inline fit {

inline const char* name_of(Elpd::Kind kind) {
  return kind == Elpd::Kind::loo ? "loo" : kind == Elpd::Kind::waic ? "waic" : "kfold";
}

// Of the sum of independent terms, in a vector.
inline double standard_error_of_sum(const Array& terms) {
  const auto count = static_cast<double>(terms.size());
  return count < 2 ? NAN : count * std::sqrt(var(terms).item() / (count - 1));
}

}  // namespace tracery::detail::inline fit
