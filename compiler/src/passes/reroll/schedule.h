// Gives each node of a recurrence the earliest step that its operands allow. The nodes that one
// stage has at a step, as when an outer loop goes over subjects, are its lanes.
#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "passes/reroll/packs.h"

namespace tracery::detail::inline compiler {

// The first and last turns of a loop often differ, since constants fold and results go unused. So
// many at each end may be computed outside the scan.
inline constexpr std::int64_t most_peeled_steps = 8;

struct RecurrenceSchedule {
  struct Slot {
    int stage;  // a pack or a part of one, by its place in the order of a step
    std::int64_t step;
    std::int64_t lane;
  };

  std::unordered_map<int, Slot> slots;                 // by node
  std::vector<std::map<int, std::vector<int>>> steps;  // the nodes of each stage
};

RecurrenceSchedule schedule_recurrence(const Packs& all, const std::vector<int>& packs);

}  // namespace tracery::detail::inline compiler
