// An array that a scan carries only to read and to set its entries, at places that the data give.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "passes/reroll/lagged_values.h"

namespace tracery::detail::inline compiler {

struct EntryAccess {
  enum class Kind : std::uint8_t { read, set, add };

  Kind kind = Kind::read;
  ValueId result = 0;
  ValueId stored = 0;                   // what is set or added
  int after = 0;                        // the number of writes in the step that come before it
  Array addresses{};                    // [step, lane], in row-major order
  std::vector<LaggedSource> sources{};  // of what it reads; the producers are the writes, in order
};

struct StoredArray {
  std::vector<EntryAccess> accesses{};  // in the body's order
  // Set if nothing reads it, and all writes add. It then has no sources.
  bool only_sums = false;
  // By write and lag: for each lane, the address of the first array that stands in before the loop.
  std::map<std::pair<int, int>, std::vector<std::int64_t>> before{};
  // For each element: its place among the first array and then all that each write has stored.
  std::vector<std::int64_t> last{};
};

// Whether it is arange(rows), as a column beside an array of that shape.
bool numbers_the_rows(const Array& numbers, const Shape& shape);

// Nothing unless that carry is such an array, and each read is of the first array or of a recent
// step.
std::optional<StoredArray> as_stored_array(const Call& scan, std::size_t carry);

}  // namespace tracery::detail::inline compiler
