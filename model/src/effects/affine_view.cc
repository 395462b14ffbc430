#include "effects/affine_view.h"

#include <tracery/core/ops.h>

namespace tracery::detail::inline model {

Array AffineView::inward(const Array& x) const {
  if (!axis_ || x.rank() == 0) return x;
  return moveaxis(reshape(x, x.shape().padded(shape_.rank())), *axis_, -1);
}

Array AffineView::outward(const Array& x) const {
  const Array full = broadcast_to(x, inward(zeros(shape_)).shape());
  return axis_ ? moveaxis(full, -1, *axis_) : full;
}

Array AffineView::at(const Array& x) const { return offset() + slope_ * x; }

void AffineView::add(const Array& term) {
  offset_ = offset_.has_value() ? offset_ + inward(term) : inward(term);
}

void AffineView::add_parents(const Array& sum, bool is_centred) {
  add(is_centred ? -slope_ * sum : sum);
  if (is_centred) parents_ = sum;
}

Array AffineView::with_parents(const Array& x) const {
  return parents_.has_value() ? x + parents_ : x;
}

Array AffineView::without_parents(const Array& x) const {
  return parents_.has_value() ? x - parents_ : x;
}

void AffineView::scale(const Array& factor) {
  const Array each = inward(factor);
  if (offset_.has_value()) offset_ = offset_ * each;
  if (matrix_.has_value()) {
    matrix_ = matrix_ * (each.rank() == 0 ? each : expand_dims(each, -1));
  } else {
    slope_ = slope_ * each;
  }
}

void AffineView::mix(const Link& link, const Array& matrix) {
  const std::int64_t size = matrix.shape().back();
  Array factor = reshape(matrix, {size, size});
  if (link.is_first) factor = transpose(factor);
  if (link.op() == Op::solve_lower) factor = solve_triangular(factor, eye(size));
  if (offset_.has_value()) offset_ = sum(factor * expand_dims(offset_ + zeros({size}), -2), -1);
  if (matrix_.has_value()) {
    matrix_ = matmul(factor, matrix_);
  } else {
    matrix_ = slope_.rank() == 0 ? factor * slope_ : factor * expand_dims(slope_, -2);
  }
}

void AffineView::follow(const Link& link, const Array& side) {
  switch (link.op()) {
    case Op::add:
      return add(side);
    case Op::subtract:
      if (!link.is_first) scale(-1.0);
      return add(link.is_first ? -side : side);
    case Op::negative:
      return scale(-1.0);
    case Op::multiply:
    case Op::guarded_multiply:
      return scale(side);
    case Op::divide:
      return scale(1.0 / side);
    case Op::matmul:
    case Op::solve_lower:
      return mix(link, side);
    default:
      return;
  }
}

}  // namespace tracery::detail::inline model
