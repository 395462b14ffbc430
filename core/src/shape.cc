#include <tracery/core/shape.h>

#include <algorithm>
#include <functional>
#include <ostream>

#include "core/origin.h"

namespace tracery {

std::string to_string(DType dtype) {
  constexpr std::array names{"bool", "u32", "i64", "f64"};
  return names[static_cast<std::size_t>(dtype)];
}

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }

Shape::Shape(std::span<const std::int64_t> extents) {
  for (const std::int64_t extent : extents) push_back(extent);
}

void Shape::push_back(std::int64_t extent) {
  if (rank_ == max_rank) detail::fail("an array may have at most ", max_rank, " axes");
  extents_[rank_++] = extent;
}

Shape Shape::with(int axis, std::int64_t extent) const {
  Shape changed = *this;
  changed[axis] = extent;
  return changed;
}

Shape Shape::padded(int rank) const {
  Shape ones;
  for (int axis = this->rank(); axis < rank; ++axis) ones.push_back(1);
  return ones + *this;
}

// g++ does not export what a public header declares only as a friend.
[[gnu::visibility("default")]] Shape operator+(const Shape& front, const Shape& back) {
  Shape joined = front;
  for (const std::int64_t extent : back) joined.push_back(extent);
  return joined;
}

[[gnu::visibility("default")]] bool operator==(const Shape& a, const Shape& b) {
  return a.rank_ == b.rank_ && std::equal(a.begin(), a.end(), b.begin(), std::equal_to());
}

std::string to_string(const Shape& shape) {
  std::string list;
  for (const std::int64_t extent : shape)
    list += (list.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + list + "]";
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << to_string(shape); }

bool broadcastable(const Shape& a, const Shape& b) {
  for (int back = 1; back <= std::min(a.rank(), b.rank()); ++back) {
    const std::int64_t left = a[a.rank() - back];
    const std::int64_t right = b[b.rank() - back];
    if (left != right && left != 1 && right != 1) return false;
  }
  return true;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.empty() || (broadcastable(from, to) && broadcast_shapes(from, to) == to);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  if (!broadcastable(a, b)) detail::fail("shapes ", a, " and ", b, " do not broadcast");
  Shape result = a;
  for (int axis = 0; axis < b.rank(); ++axis) {
    if (b[axis] != 1) result[axis + a.rank() - b.rank()] = b[axis];
  }
  return result;
}

}  // namespace tracery
