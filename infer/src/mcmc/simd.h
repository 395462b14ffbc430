// What the sampler's vector loops are written with.
#pragma once

#include "infer/src/mcmc/vector.h"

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

}  // namespace tracery::mcmc
