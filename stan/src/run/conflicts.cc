#include "run/conflicts.h"

#include <algorithm>

namespace tracery::detail::inline stan {

void Conflicts::note(const Lanes& lanes, const Picks& picks, const Shape& shape, int rank,
                     bool writes) {
  const Unfit conflict{axes_.back().id, "its turns depend on each other"};
  if (!std::ranges::all_of(picks, &Pick::is_concrete)) throw conflict;

  // The turns of the loops further out are their own concern, so each has its own entries here.
  Picks all;
  Shape extents;
  for (const LaneAxis& axis : axes_) {
    all.push_back(lanes.position(axis.id, rank));
    extents.push_back(axis.length);
  }
  all.insert(all.end(), picks.begin(), picks.end());
  const Shape spread = shape_of(all);
  if (spread.elements() > most_lane_elements) throw conflict;
  const Array turns = broadcast_to(std::exchange(all[axes_.size() - 1], {}).positions(), spread);
  const Array keys =
      broadcast_to(addresses_of(all, extents.with(extents.rank() - 1, 1) + shape), spread);

  entries_.reserve(keys.size());
  const std::int64_t* turn = turns.integers().data();
  for (const std::int64_t key : keys.integers()) {
    Touches& entry = entries_.try_emplace(key, Touches{*turn}).first->second;
    if (entry.turn != *turn++) entry.turn = -1;
    entry.is_written = entry.is_written || writes;
    if (entry.is_written && entry.turn < 0) throw conflict;
  }
}

}  // namespace tracery::detail::inline stan
