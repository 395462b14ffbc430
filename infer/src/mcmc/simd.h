// What the sampler's vector loops are written with.
#pragma once

#include "mcmc/vector.h"
#include "support/system.h"

namespace tracery::mcmc {

using Lanes [[gnu::vector_size(Vector::lanes * sizeof(double)), gnu::may_alias]] = double;

inline const Lanes* lanes_of(const Vector& vector) {
  return reinterpret_cast<const Lanes*>(vector.data());
}
inline Lanes* lanes_of(Vector& vector) { return reinterpret_cast<Lanes*>(vector.data()); }

inline double total(const Lanes& lanes) {
  static_assert(Vector::lanes == 4);
  return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
}

// The totals of four groups, as one group.
[[gnu::always_inline]] inline void store_totals(const Lanes& a, const Lanes& b, const Lanes& c,
                                                const Lanes& d, Lanes& totals) {
  const Lanes ab =
      __builtin_shufflevector(a, b, 0, 4, 2, 6) + __builtin_shufflevector(a, b, 1, 5, 3, 7);
  const Lanes cd =
      __builtin_shufflevector(c, d, 0, 4, 2, 6) + __builtin_shufflevector(c, d, 1, 5, 3, 7);
  totals =
      __builtin_shufflevector(ab, cd, 0, 1, 4, 5) + __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
}

}  // namespace tracery::mcmc
