// What the sampler's vector loops are written with.
#pragma once

#include "mcmc/vector.h"

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define TRACERY_THREAD_SANITIZER
#endif
#endif

// Compiles a function twice, for the loader to choose. Both add in the same order and neither fuses
// a multiplication, so they give the same bits. ThreadSanitizer starts too late for the loader.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(TRACERY_THREAD_SANITIZER)
#define TRACERY_SIMD_CLONES __attribute__((target_clones("avx2", "default")))
#else
#define TRACERY_SIMD_CLONES
#endif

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
