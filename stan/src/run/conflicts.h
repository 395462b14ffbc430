// Whether the turns of a loop keep out of each other's entries of a variable.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "run/lanes.h"

namespace tracery::detail::inline stan {

class Conflicts {
 public:
  // `axes` end with the loop's.
  explicit Conflicts(LaneAxes axes) : axes_(std::move(axes)) {}

  // Throws Unfit once one turn has touched an entry that another writes. `picks` are for the
  // variable's own axes, which have that shape, and give values of that rank.
  void note(const Lanes& lanes, const Picks& picks, const Shape& shape, int rank, bool writes);

 private:
  struct Touches {
    std::int64_t turn;  // or -1 for several
    bool is_written = false;
  };

  LaneAxes axes_;
  absl::flat_hash_map<std::int64_t, Touches> entries_;
};

}  // namespace tracery::detail::inline stan
