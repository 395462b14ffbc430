// What libFuzzer calls.
#include <cstddef>
#include <cstdint>

#include "fuzz/fuzz.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  tracery::fuzz::succeeds(
      [&] { tracery::fuzz::read({reinterpret_cast<const char*>(bytes), size}); });
  return 0;
}
