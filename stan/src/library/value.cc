#include "library/value.h"

#include "core/origin.h"

namespace tracery::detail::inline stan {

Array join(const std::vector<Value>& parts, int axis) {
  Shape lanes;
  for (const Value& part : parts) lanes = broadcast_shapes(lanes, part.lanes());
  std::vector<Array> arrays;
  for (const Value& part : parts) {
    if (part.shape().with(part.rank + axis, 0) != parts[0].shape().with(part.rank + axis, 0)) {
      fail("parts of sizes ", parts[0].shape(), " and ", part.shape(), " do not fit together");
    }
    arrays.push_back(broadcast_to(part.array, lanes + part.shape()));
  }
  return concatenate(arrays, axis);
}

void require_same_shape(const Value& a, const Value& b) {
  const bool are_alike = a.length.has_value() == b.length.has_value() &&
                         (!a.length.has_value() || !known_false(all(a.length == b.length)));
  if (a.shape() != b.shape()) fail("the sizes must match, but are ", a.shape(), " and ", b.shape());
  if (!are_alike) fail("the sizes must match, but differ in some turns of the loop");
}

}  // namespace tracery::detail::inline stan
