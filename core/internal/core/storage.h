// What an Array points to, and how its elements lie in memory.
#pragma once

#include <tracery/core/array.h>

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <mutex>
#include <utility>

namespace tracery::detail::inline core {

class Stage;
using ValueId = std::int32_t;

// Every element takes eight bytes, so kernels come in two kinds and vector lanes line up.
// Ops that only move elements treat them all as words.
using Word = std::int64_t;

struct Type {
  DType dtype = DType::f64;
  Shape shape;
  friend bool operator==(const Type&, const Type&) = default;
};
std::ostream& operator<<(std::ostream& out, const Type& type);  // "f64[2, 3]"

struct ArrayNode {
  explicit ArrayNode(const Type& type) : type(type) {}

  Type type;

  // Symbolic: a value of the program that `stage` is building.
  std::shared_ptr<Stage> stage;
  ValueId id = 0;

  // Concrete: a strided view of memory that `owner` keeps alive, or of `scalar`.
  const Word* data = nullptr;
  Shape strides;
  std::shared_ptr<const void> owner;
  Word scalar = 0;
  // Made of C++ numbers alone, so programs embed it instead of taking it as an input.
  bool is_literal = false;

  // A row-major copy of a view that is not row-major, made when first asked for.
  mutable std::once_flag packing;
  mutable Array packed;
};

[[noreturn]] void fail_without_value();

struct ArrayAccess {
  static const ArrayNode& node(const Array& array) {
    if (!array.node_) fail_without_value();
    return *array.node_;
  }
  static const std::shared_ptr<const ArrayNode>& pointer(const Array& array) { return array.node_; }
  static Array wrap(std::shared_ptr<const ArrayNode> node) {
    Array array;
    array.node_ = std::move(node);
    return array;
  }
};

inline const ArrayNode& node_of(const Array& array) { return ArrayAccess::node(array); }
inline const Type& type_of(const Array& array) { return node_of(array).type; }

// Refuses negative extents and sizes past Array::max_size.
void check_extents(const Shape& shape);
Shape row_major_strides(const Shape& shape);
bool is_row_major(const Shape& shape, const Shape& strides);
// The strides that read an array as if it were broadcast to `target`.
Shape broadcast_strides(const Shape& shape, const Shape& strides, const Shape& target);

// A row-major array for its maker to fill before anyone else sees it.
struct NewArray {
  explicit NewArray(const Type& type, bool is_literal = false);
  Array array;
  Word* words;
};

Array view_of(const Array& base, const Shape& shape, const Shape& strides, std::int64_t offset = 0);
// The same elements with every broadcast axis cut to length one.
Array without_repeats(const Array& concrete);
// The elements of a concrete array of any type, in row-major order.
const Word* packed_words(const Array& concrete);

// Not initialised. A large block asks for huge pages, which are quicker to get and to look up.
std::unique_ptr<Word[]> allocate_words(std::int64_t count);

}  // namespace tracery::detail::inline core
