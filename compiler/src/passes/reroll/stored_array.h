// An array that a scan carries only to read and to set its entries, at places that the data give.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "passes/reroll/entry_accesses.h"

namespace tracery::detail::inline compiler {

struct StoredArray {
  std::vector<EntryAccess> accesses{};  // in the body's order
  // Set if nothing reads it, and all writes add. It then has no sources.
  bool only_sums = false;
  // By write and lag: for each lane, the address of the first array that stands in before the loop.
  std::map<std::pair<int, int>, std::vector<std::int64_t>> before{};
  // For each element: its place among the first array and then all that each write has stored.
  std::vector<std::int64_t> last{};
};

// Nothing unless that carry is such an array, and each read is of the first array or of a recent
// step.
std::optional<StoredArray> as_stored_array(const Call& scan, std::size_t carry);

}  // namespace tracery::detail::inline compiler
