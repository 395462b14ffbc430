// tree::ravel for pytrees of arrays, concrete or symbolic: `auto [flat, unravel] = tree::ravel(x)`.
#pragma once

#include <tracery/core/array.h>
#include <tracery/pytree/ravel.h>

#include <vector>

#pragma GCC visibility push(default)
namespace tracery {

// The vector has the widest element type among the leaves. Where their types differ, `split`
// restores each; otherwise the pieces have the type of the vector that it is given.
template <>
class tree::Raveler<Array> {
 public:
  using Vector = Array;

  explicit Raveler(const std::vector<Array>& leaves);
  Array join(const std::vector<Array>& leaves) const;
  std::vector<Array> split(const Array& flat) const;

 private:
  struct Piece {
    Shape shape;
    DType dtype;
  };

  std::vector<Piece> pieces_;
  std::int64_t size_ = 0;
  bool mixed_ = false;
};

}  // namespace tracery
#pragma GCC visibility pop
