// A value of a running program, for all the turns of the loops that run side by side.
#pragma once

#include <absl/container/inlined_vector.h>
#include <tracery/core/ops.h>

#include <limits>

#include "syntax/types.h"

namespace tracery::detail::inline stan {

inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
inline constexpr double infinity = std::numeric_limits<double>::infinity();

// Its last `rank` axes are its own. Those before them are lanes, and broadcast against other
// values'.
struct Value {
  Array array{};
  int rank = 0;
  // Set for a vector whose length differs between lanes. It is padded to the longest.
  Array length{};

  Shape shape() const { return array.shape().last(rank); }
  Shape lanes() const { return array.shape().drop_last(rank); }
  std::int64_t size(int axis = 0) const { return shape()[axis]; }
  Value transposed() const { return {rank == 2 ? matrix_transpose(array) : array, rank}; }
  // With more own axes, each of length one.
  Array widened(int to_rank) const {
    return to_rank == rank ? array : reshape(array, array.shape() + Shape().padded(to_rank - rank));
  }
};

// One for each leaf of a type.
using Parts = absl::InlinedVector<Value, 1>;

inline DType dtype_for(const StanType& leaf) {
  return leaf.base == Base::integer ? DType::i64 : DType::f64;
}

inline bool known_true(const Array& flags) {
  return flags.is_concrete() && all(flags).item<bool>();
}
inline bool known_false(const Array& flags) {
  return flags.is_concrete() && !any(flags).item<bool>();
}

// Joins values along one of their own axes, which counts from the end.
Array join(const std::vector<Value>& parts, int axis);

// Throws an Error unless both have the same own shape.
void require_same_shape(const Value& a, const Value& b);

}  // namespace tracery::detail::inline stan
