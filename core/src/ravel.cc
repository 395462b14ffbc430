// Joins arrays into one vector and splits it again, with ordinary ops, so that both can be staged.
#include <tracery/core/elementwise.h>
#include <tracery/core/ravel.h>
#include <tracery/core/shaping.h>

namespace tracery::tree {

Raveler<Array>::Raveler(const std::vector<Array>& leaves) {
  pieces_.reserve(leaves.size());
  for (const Array& leaf : leaves) {
    pieces_.push_back({leaf.shape(), leaf.dtype()});
    size_ += leaf.size();
    mixed_ = mixed_ || leaf.dtype() != pieces_[0].dtype;
  }
}

Array Raveler<Array>::join(const std::vector<Array>& leaves) const {
  if (leaves.empty()) return zeros({0});
  std::vector<Array> vectors;
  vectors.reserve(leaves.size());
  for (const Array& leaf : leaves) vectors.push_back(reshape(leaf, {leaf.size()}));
  return concatenate(vectors);
}

std::vector<Array> Raveler<Array>::split(const Array& flat) const {
  if (flat.shape() != Shape{size_}) {
    throw Error("unravel: expected shape " + to_string(Shape{size_}) + " but found " +
                to_string(flat.shape()));
  }
  std::vector<Array> leaves;
  leaves.reserve(pieces_.size());
  std::int64_t start = 0;
  for (const auto& [shape, dtype] : pieces_) {
    const std::int64_t stop = start + shape.elements();
    const Array leaf = reshape(slice(flat, {.start = start, .stop = stop}), shape);
    leaves.push_back(mixed_ ? astype(leaf, dtype) : leaf);
    start = stop;
  }
  return leaves;
}

}  // namespace tracery::tree
