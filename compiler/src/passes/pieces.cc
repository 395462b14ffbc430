#include "passes/pieces.h"

#include <tracery/core/shaping.h>

namespace tracery::detail::inline compiler {

Array entry(const Array& x, int axis, std::int64_t index) {
  return slice(x, {index, index + 1, 1, axis});
}

Shape Pieces::grid(const Shape& shape) const {
  Shape extents;
  for (const std::int64_t extent : shape) extents.push_back(is_short(extent) ? extent : 1);
  return extents;
}

Shape Pieces::long_axes(const Shape& shape) const {
  Shape extents;
  for (const std::int64_t extent : shape) {
    if (!is_short(extent)) extents.push_back(extent);
  }
  return extents;
}

std::vector<Shape> Pieces::positions(const Shape& shape) const {
  const Shape extents = grid(shape);
  std::vector<Shape> all(extents.elements(), extents);
  for (std::int64_t number = 0; number < std::ssize(all); ++number) {
    std::int64_t rest = number;
    for (int axis = extents.rank() - 1; axis >= 0; rest /= extents[axis--]) {
      all[number][axis] = rest % extents[axis];
    }
  }
  return all;
}

const Leaves* Pieces::remembered(const Array& x) const {
  const auto found = known_.find({node_of(x).stage.get(), node_of(x).id});
  return found == known_.end() ? nullptr : &found->second.second;
}

Array Pieces::cut(const Array& x, const Shape& position, int kept_axis) const {
  Array rest = x;
  Shape kept;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t extent = x.shape()[axis];
    if (axis == kept_axis || !is_short(extent)) {
      kept.push_back(extent);
    } else if (extent > 1) {
      rest = entry(rest, axis, position[axis]);
    }
  }
  return reshape(rest, kept);
}

Array Pieces::piece(const Array& x, const Shape& position) const {
  const Leaves* pieces = remembered(x);
  if (pieces == nullptr) return cut(x, position, -1);
  const Shape extents = grid(x.shape());
  std::int64_t number = 0;
  for (int axis = 0; axis < x.rank(); ++axis) number = number * extents[axis] + position[axis];
  return (*pieces)[number];
}

Array Pieces::broadcast_piece(const Array& x, const Shape& shape, const Shape& position) const {
  const Shape own = x.shape().padded(shape.rank());
  Shape source = position;
  Shape aligned;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (own[axis] == 1) source[axis] = 0;
    if (!is_short(shape[axis]) && (own[axis] > 1 || !aligned.empty())) aligned.push_back(own[axis]);
  }
  return reshape(piece(x, source.last(x.rank())), aligned);
}

Array Pieces::line(const Array& x, int axis, const Shape& position) const {
  if (!is_short(x.shape()[axis])) return piece(x, position.with(axis, 0));
  if (remembered(x) == nullptr) return cut(x, position, axis);
  Leaves along;
  for (std::int64_t i = 0; i < x.shape()[axis]; ++i)
    along.push_back(piece(x, position.with(axis, i)));
  return stack(along, axis_in_line(x.shape(), axis));
}

Array Pieces::join(const Shape& shape, const Maker& make_piece) {
  Leaves pieces;
  for (const Shape& position : positions(shape)) {
    pieces.push_back(broadcast_to(make_piece(position), long_axes(shape)));
  }
  if (pieces.size() == 1) return reshape(pieces[0], shape);
  Shape short_first;
  Shape order = shape;
  for (const bool short_ones : {true, false}) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (is_short(shape[axis]) != short_ones) continue;
      order[axis] = short_first.rank();
      short_first.push_back(shape[axis]);
    }
  }
  Array whole = transpose(reshape(stack(pieces), short_first), order);
  if (!whole.is_concrete()) {
    known_[{node_of(whole).stage.get(), node_of(whole).id}] = {whole, std::move(pieces)};
  }
  return whole;
}

Array Pieces::join_lines(const Shape& shape, int axis, const Maker& make_line) {
  if (!is_short(shape[axis])) return join(shape, make_line);
  const int inner = axis_in_line(shape, axis);
  return join(shape, [&](const Shape& position) {
    return squeeze(entry(make_line(position.with(axis, 0)), inner, position[axis]), inner);
  });
}

}  // namespace tracery::detail::inline compiler
