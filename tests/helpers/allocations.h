// Counts calls of operator new. Include it in just one source file of a test program.
#pragma once

#include <atomic>
#include <cstdlib>
#include <new>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define TRACERY_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define TRACERY_SANITIZED
#endif
#endif

namespace tracery::testing {
inline std::atomic<std::size_t> allocations{0};

template <class F>
std::size_t allocations_of(const F& f) {
  const std::size_t before = allocations;
  f();
  return allocations - before;
}
}  // namespace tracery::testing

// NOLINTBEGIN(misc-definitions-in-headers): a replacement for operator new cannot be inline
#ifdef TRACERY_SANITIZED
// A sanitizer has its own operator new, and calls this for it and for malloc.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_malloc_hook(const volatile void* /*memory*/, std::size_t /*bytes*/) {
  ++tracery::testing::allocations;
}
#else
void* operator new(std::size_t bytes) {
  ++tracery::testing::allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
#endif
// NOLINTEND(misc-definitions-in-headers)
