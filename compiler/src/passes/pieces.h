// Arrays taken apart along their short axes. A piece is what stands at one position on those axes,
// and has the long axes alone.
#pragma once

#include <functional>
#include <map>

#include "core/program.h"

namespace tracery::detail::inline compiler {

// What stands at one index of an axis, which stays with length one.
Array entry(const Array& x, int axis, std::int64_t index);

class Pieces {
 public:
  // A position has an entry for every axis, which is zero on the long ones.
  using Maker = std::function<Array(const Shape& position)>;

  explicit Pieces(std::int64_t longest_short) : longest_short_(longest_short) {}

  bool is_short(std::int64_t extent) const { return extent <= longest_short_; }
  std::int64_t count(const Shape& shape) const { return grid(shape).elements(); }
  std::vector<Shape> positions(const Shape& shape) const;
  Shape long_axes(const Shape& shape) const;
  // Where an axis stands in a line along it.
  int axis_in_line(const Shape& shape, int axis) const {
    return long_axes(shape.first(axis)).rank();
  }

  Array piece(const Array& x, const Shape& position) const;
  // The piece that broadcasting to `shape` brings to `position`, aligned with the pieces there.
  Array broadcast_piece(const Array& x, const Shape& shape, const Shape& position) const;
  // A piece that keeps `axis` too.
  Array line(const Array& x, int axis, const Shape& position) const;

  // The whole array, whose pieces are remembered. Unless it is needed whole, it is dead code.
  Array join(const Shape& shape, const Maker& make_piece);
  Array join_lines(const Shape& shape, int axis, const Maker& make_line);

 private:
  Shape grid(const Shape& shape) const;
  const Leaves* remembered(const Array& x) const;
  Array cut(const Array& x, const Shape& position, int kept_axis) const;

  std::int64_t longest_short_;
  // Holding the whole keeps its stage's address from being used again.
  std::map<std::pair<const Stage*, ValueId>, std::pair<Array, Leaves>> known_;
};

}  // namespace tracery::detail::inline compiler
