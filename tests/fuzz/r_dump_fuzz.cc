// Data in the format of R's dump.
#include "fuzz/fuzz.h"
#include "r_dump.h"

void tracery::fuzz::read(std::string_view bytes) {
  constexpr std::int64_t limit = 100'000;  // a range of a few bytes could fill the usual one
  std::int64_t elements = 0;
  for (const auto& [key, entry] : detail::parse_r_dump(bytes, "R text", limit)) {
    expect(entry.value.has_value() == entry.fault.empty(), "an entry needs a value or a fault");
    if (entry.value.has_value()) elements += std::ssize(entry.value.to_vector());
  }
  expect(elements <= limit, "the arrays are over the limit");
}
