// Counts calls of operator new. Include it in just one source file of a test program.
#pragma once

#include <atomic>
#include <cstdlib>
#include <new>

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
void* operator new(std::size_t bytes) {
  ++tracery::testing::allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
// NOLINTEND(misc-definitions-in-headers)
