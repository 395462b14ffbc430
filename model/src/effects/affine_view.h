// An effect's view as arrays.
#pragma once

#include <optional>

#include "effects/links.h"

namespace tracery::detail::inline model {

// v = offset + slope * x, where the slope is a number for each element or a matrix for each vector.
class AffineView {
 public:
  // Starts as x itself. Its vectors, if any, run along `axis`.
  AffineView(const Shape& shape, std::optional<int> axis) : shape_(shape), axis_(axis) {}

  // The side is a matrix, or else broadcasts to the shape of x.
  void follow(const Link& link, const Array& side);
  void add(const Array& term);
  // Comes last. The data's factor of a centred effect is then one of x plus its parents.
  void add_parents(const Array& sum, bool is_centred);
  Array with_parents(const Array& x) const;
  Array without_parents(const Array& x) const;
  // Of a view without a matrix.
  Array at(const Array& x) const;

  Array offset() const { return offset_.has_value() ? offset_ : Array(0.0); }
  const Array& slope() const { return matrix_.has_value() ? matrix_ : slope_; }
  bool has_matrix() const { return matrix_.has_value(); }
  // The offset and slope have the vectors along the last axis. These go there and back.
  Array inward(const Array& x) const;
  Array outward(const Array& x) const;

 private:
  void scale(const Array& factor);
  void mix(const Link& link, const Array& matrix);

  Shape shape_;
  std::optional<int> axis_;
  Array parents_{};
  Array offset_{};
  Array slope_ = 1.0;
  Array matrix_{};  // takes the slope's place
};

}  // namespace tracery::detail::inline model
