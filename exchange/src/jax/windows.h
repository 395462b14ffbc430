// Boxes of one size at run-time places in an array: what JAX's gathers read and its scatters write.
#pragma once

#include "core/program.h"

namespace tracery::detail::inline exchange::jax {

// Whether all are known to be set.
bool always(const Array& flags);

// Sees the array as a table whose rows span the axes that the windows cover whole, so that a
// window is a list of rows, and `x[indices]` is one plain lookup.
class Windows {
 public:
  // `starts` has, for each axis of `shape`, integers that broadcast to `batch`. A window that
  // sticks out is an error if `checked`, and else is moved inside. No size is 0 or past its extent.
  Windows(const Shape& shape, const Shape& sizes, const Shape& batch, const Leaves& starts,
          bool checked);

  // For each of the batch, whether its window was inside as given.
  const Array& inside() const { return inside_; }

  // Contents have the shape batch + sizes. Only the windows for which `kept` holds are written.
  Array read(const Array& x) const;
  Array add(const Array& x, const Array& contents, const Array& kept) const;
  // Where windows overlap, the last wins.
  Array write(const Array& x, const Array& contents, const Array& kept, bool overlapping) const;

 private:
  Array to_table(const Array& x) const;
  Array from_table(const Array& table) const;
  Array to_rows(const Array& contents) const;
  // The axes of the contents, in the table's order.
  Shape content_axes() const;
  Array for_each_row(const Array& of_batch) const;

  Shape shape_;
  Shape sizes_;
  Shape batch_;
  Shape picked_;  // the axes that number the rows
  Shape whole_;
  Array rows_;  // a vector, window after window
  Array inside_;
};

}  // namespace tracery::detail::inline exchange::jax
