// The entries of a carried array that each step of a scan reads and writes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "passes/known_steps.h"
#include "passes/reroll/lagged_values.h"

namespace tracery::detail::inline compiler {

// So many addresses are the most that are worked out for one loop.
inline constexpr std::int64_t most_addresses = std::int64_t{1} << 26;

struct EntryAccess {
  enum class Kind : std::uint8_t { read, set, add };

  std::int64_t width() const { return addresses.shape().back(); }
  // What a step stores, as a vector of the lanes.
  Array stored_lanes(const Program& body, Leaves& values) const;

  Kind kind = Kind::read;
  ValueId result = 0;
  ValueId stored = 0;                   // what is set or added
  Shape shape{};                        // of the entries
  int after = 0;                        // the number of writes in the step that come before it
  Array addresses{};                    // [step, lane], in row-major order
  std::vector<LaggedSource> sources{};  // of what it reads; the producers are the writes, in order
};

// Whether it is arange(rows), as a column beside an array of that shape.
bool numbers_the_rows(const Array& numbers, const Shape& shape);

// In the body's order. Nothing unless the carry is written to, and only used entry by entry at
// addresses that are known.
std::optional<std::vector<EntryAccess>> find_accesses(const Call& scan, std::size_t carry,
                                                      const KnownSteps& known);

}  // namespace tracery::detail::inline compiler
