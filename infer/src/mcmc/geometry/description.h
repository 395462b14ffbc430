// Says in a line what warm-up has changed.
#pragma once

#include <tracery/infer/target.h>

#include <set>

#include "infer/journal.h"

namespace tracery::mcmc {

// Of one chain, or of any among several.
struct GeometryChanges {
  static GeometryChanges of(const Coordinates& coordinates, int trajectories = 1);

  void add(const GeometryChanges& other);
  // As the option "geometry", unless there are none.
  void describe(const Target& target, RunSettings& settings) const;

  bool is_centred = false;
  std::set<std::size_t> intercepts{};  // their coordinates
  bool is_sheared = false;
  int trajectories = 1;
};

}  // namespace tracery::mcmc
