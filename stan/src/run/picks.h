// Reading and writing the entries of an array by an index for each axis. Indices that count evenly
// become slices, so that a loop over rows gives the ops that one would write for the whole array.
#pragma once

#include <tracery/core/ops.h>

#include <vector>

namespace tracery::detail::inline stan {

// Positions from 0 along one axis, which are in range. Those of all axes broadcast to the result.
struct Pick {
  // A run: `count` positions along the result's axis `axis`, where 0 is the last. Or just `start`.
  std::int64_t start = 0;
  std::int64_t count = 1;
  int axis = -1;
  std::int64_t step = 1;
  Array indices{};  // for any others

  static Pick of(const Array& indices);
  bool is_run() const { return !indices.has_value(); }
  bool is_concrete() const { return is_run() || indices.is_concrete(); }
  Shape shape() const;
  Array positions() const;
};

using Picks = std::vector<Pick>;

Shape shape_of(const Picks& picks);
// In row-major order.
Array addresses_of(const Picks& picks, const Shape& shape);

Array picked(const Array& x, Picks picks);
// `values` broadcast to the picks. If those `may_repeat`, the last value of an entry stays.
Array replaced(const Array& x, const Picks& picks, const Array& values, bool may_repeat);
Array added(const Array& x, const Picks& picks, const Array& values);

}  // namespace tracery::detail::inline stan
