#include "core/storage.h"

#include <ostream>

#include "core/origin.h"
#include "strided.h"

namespace tracery::detail::inline core {

std::ostream& operator<<(std::ostream& out, const Type& type) {
  return out << type.dtype << type.shape;
}

void fail_without_value() { fail("this Array has no value: it was never assigned"); }

void check_extents(const Shape& shape) {
  double size = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail("the shape ", shape, " has a negative extent");
    size *= static_cast<double>(std::max<std::int64_t>(extent, 1));
  }
  if (size > Array::max_size) {
    fail("the shape ", shape, " is past the limit of ", Array::max_size, " elements");
  }
}

Shape row_major_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool is_row_major(const Shape& shape, const Shape& strides) {
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1 && strides[axis] != stride) return shape.elements() == 0;
    stride *= shape[axis];
  }
  return true;
}

Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target) {
  Shape result = target;
  const int added = target.rank() - shape.rank();
  for (int axis = 0; axis < target.rank(); ++axis) {
    result[axis] = axis < added || shape[axis - added] == 1 ? 0 : strides[axis - added];
  }
  return result;
}

NewArray::NewArray(const Type& type, bool is_literal) {
  auto node = std::make_shared<ArrayNode>(type);
  words = &node->scalar;
  if (!type.shape.empty()) {
    check_extents(type.shape);
    node->strides = row_major_strides(type.shape);
  }
  if (const std::int64_t size = type.shape.elements(); size > 1) {
    // A vector load that straddles two cache lines costs as much as two.
    constexpr std::size_t cache_line = 64;
    const std::int64_t slack = size < 64 ? 0 : cache_line / sizeof(Word);
    std::shared_ptr<Word[]> memory = allocate_words(size + slack);
    void* first = memory.get();
    std::size_t room = slack * sizeof(Word);
    std::align(cache_line, 0, first, room);
    words = static_cast<Word*>(first);
    node->owner = std::move(memory);
  } else {
    node->is_literal = is_literal && size == 1;
  }
  node->data = words;
  array = ArrayAccess::wrap(std::move(node));
}

Array view_of(const Array& base, const Shape& shape, const Shape& strides, std::int64_t offset) {
  const ArrayNode& source = node_of(base);
  auto node = std::make_shared<ArrayNode>(Type{source.type.dtype, shape});
  node->strides = strides;
  node->is_literal = source.is_literal && shape.elements() > 0;
  // A single element is copied, so that it does not keep a large array alive.
  if (shape.elements() == 0) {
    node->data = &node->scalar;
  } else if (!source.owner || shape.elements() == 1) {
    node->scalar = source.data[offset];
    node->data = &node->scalar;
  } else {
    node->data = source.data + offset;
    node->owner = source.owner;
  }
  return ArrayAccess::wrap(std::move(node));
}

Array without_repeats(const Array& concrete) {
  const ArrayNode& node = node_of(concrete);
  Shape shape = node.type.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (node.strides[axis] == 0 && shape[axis] > 1) shape[axis] = 1;
  }
  return shape == node.type.shape ? concrete : view_of(concrete, shape, node.strides);
}

const Word* packed_words(const Array& concrete) {
  const ArrayNode& node = node_of(concrete);
  if (node.stage) {
    fail("this ", node.type, " array is symbolic, so it has no numbers to read. In staged code, ",
         "branch with where or cond and loop with scan");
  }
  if (is_row_major(node.type.shape, node.strides)) return node.data;
  std::call_once(node.packing, [&] {
    NewArray copy(node.type);
    for_each_element(node.type.shape, std::array{node.strides},
                     [&](auto at) { *copy.words++ = node.data[at[0]]; });
    node.packed = copy.array;
  });
  return node_of(node.packed).data;
}

}  // namespace tracery::detail::inline core
